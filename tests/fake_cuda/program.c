// A CUDA program that does what its arguments say, one step after another.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake.h"

static Context* context;
static Module* module;
static Function* function;
static void* library;

static Module* load(const char* path, int is_announced) {
  enum { ROOM = 1 << 22 };
  char* cubin = malloc(ROOM);
  return fake_load(cubin, fread(cubin, 1, ROOM, fopen(path, "rb")), is_announced);
}

static void on_termination(int signal) { puts("handled"); }

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  alarm(60);
#define STEP(name) else if (!strcmp(*word, name))
  for (char** word = argv + 1; *word; ++word) {
    if (!strcmp(*word, "gpu")) {
      cuInit(0);
      cuDevicePrimaryCtxRetain(&context, atoi(*++word));
    }
    STEP("reset") cuDevicePrimaryCtxRelease_v2(context->device);
    STEP("load") module = load(*++word, 1);
    STEP("load-unseen") module = load(*++word, 0);
    STEP("unload") cuModuleUnload(module);
    STEP("kernel") cuModuleGetFunction(&function, module, *++word);
    // Launch i has i blocks, so that times and samples tell which launches they hold.
    STEP("launch") for (int blocks = 1, last = atoi(*++word); blocks <= last; ++blocks) fake_launch(function, blocks);
    STEP("block") context->is_blocked = 1;
    STEP("unblock") context->is_blocked = 0;
    STEP("begin-capture") fake_begin_capture();
    STEP("end-capture") fake_end_capture();
    STEP("launch-graph") fake_launch_graph();
    STEP("import") {
      if (!(library = dlopen(*++word, RTLD_NOW))) return puts(dlerror()), 1;
    }
    STEP("call") ((void (*)(void))dlsym(library, *++word))();
    STEP("sleep") usleep(1000 * atoi(*++word));
    STEP("await") for (++word; access(*word, F_OK);) usleep(1000);
    STEP("handle-sigterm") signal(SIGTERM, on_termination);
    STEP("raise") raise(atoi(*++word));
    STEP("_exit") _exit(atoi(*++word));
    // The child takes the remaining steps, and the parent passes its exit code on.
    STEP("fork") {
      int status;
      if (fork()) return wait(&status), WEXITSTATUS(status);
    }
    STEP("vfork") {
      if (!vfork()) _exit(0);
    }
    else return fprintf(stderr, "unknown step `%s`\n", *word), 2;
  }
}
