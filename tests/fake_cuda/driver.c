// A libcuda.so.1 with two GPUs, whose kernels end the moment they are launched.
// It aborts where a real driver would invalidate a graph capture.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake.h"

enum { NOT_READY = 600, RELAXED_CAPTURE = 2, MOST_NODES = 16 };

Tool fake_tool;
static Context contexts[2] = {{.device = 0}, {.device = 1}};
static int is_created[2], is_capturing;
static __thread Context* current;
static __thread int capture_mode;
static uint32_t correlation;
static Function* nodes[MOST_NODES];
static unsigned node_count;

static void announce(int id, void* descriptor) {
  ResourceData data = {.context = current, .descriptor = descriptor};
  if (fake_tool.on_callback) fake_tool.on_callback(RESOURCE_DOMAIN, id, &data);
}

static void report(int id, int is_exit, const void* parameters, const char* symbol) {
  int result = 0;
  if (!is_exit) ++correlation;
  CallData data = {is_exit, "", parameters, &result, symbol, current, 0, NULL, correlation};
  if (fake_tool.on_callback) fake_tool.on_callback(DRIVER_DOMAIN, id, &data);
}

int cuInit(unsigned flags) {
  const char* path = getenv("CUDA_INJECTION64_PATH");
  if (path) ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return 0;
}

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int size, int device) { return snprintf(name, size, "Fake GPU"), 0; }
int cuDeviceGetPCIBusId(char* id, int size, int device) { return snprintf(id, size, "%d", device), 0; }

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  enum { MULTIPROCESSORS = 16, MAJOR = 75 };
  return *value = attribute == MAJOR ? 9 : attribute == MULTIPROCESSORS ? 132 : 0, 0;
}

// Each process has GPUs of its own, so that tests do not compete for a sampler, unless FAKE_GPU names one.
int cuDeviceGetUuid_v2(char* uuid, int device) {
  const char* shared = getenv("FAKE_GPU");
  memset(uuid, 0, 16);
  return snprintf(uuid, 16, "f%d.%d", shared ? -atoi(shared) : getpid(), device), 0;
}

int cuCtxSetCurrent(Context* context) { return current = context, 0; }

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  current = *context = &contexts[device];
  if (!is_created[device]++) announce(CONTEXT_CREATED, NULL);
  return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  announce(CONTEXT_ENDING, NULL);
  return is_created[device] = 0;
}

Module* fake_load(const char* cubin, size_t size, int is_announced) {
  static uint32_t loads;
  Module* module = malloc(sizeof *module);
  *module = (Module){++loads, size, cubin};
  const void* parameters[] = {&module, cubin};
  report(LOAD_DATA_CALL, 0, parameters, NULL);
  if (is_announced) announce(MODULE_LOADED, module);
  report(LOAD_DATA_CALL, 1, parameters, NULL);
  return module;
}

int cuModuleUnload(Module* module) { return announce(MODULE_UNLOADING, module), 0; }
int cuFuncGetModule(Module** module, Function* function) { return *module = function->module, 0; }

int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  const void* parameters[] = {function, module, name};
  report(GET_FUNCTION_CALL, 0, parameters, NULL);
  *function = malloc(sizeof **function);
  **function = (Function){module, name};
  report(GET_FUNCTION_CALL, 1, parameters, NULL);
  return 0;
}

void fake_launch(Function* function, unsigned blocks) {
  struct { Function* function; unsigned shape[7]; void* stream; } parameters = {function, {blocks, 1, 1, 128, 1, 1}};
  report(LAUNCH_CALL, 0, &parameters, function->name);
  if (is_capturing) {
    nodes[node_count++] = function;
    const void* graph_data[7] = {[2] = (void*)(size_t)node_count};
    announce(NODE_CREATED, graph_data);
  } else if (fake_tool.on_execution) {
    fake_tool.on_execution(current, function, blocks, correlation, 0);
  }
  report(LAUNCH_CALL, 1, &parameters, function->name);
}

// No callback tells of it, as with the capture calls that are newer than the tool.
void fake_begin_capture(void) { is_capturing = 1; }
void fake_end_capture(void) { is_capturing = 0; }

void fake_launch_graph(void) {
  report(GRAPH_LAUNCH_CALL, 0, NULL, NULL);
  for (unsigned node = 0; node < node_count && fake_tool.on_execution; ++node) {
    fake_tool.on_execution(current, nodes[node], 1, correlation, node + 1);
  }
  report(GRAPH_LAUNCH_CALL, 1, NULL, NULL);
}

int cuStreamIsCapturing(void* stream, int* status) { return *status = is_capturing, 0; }

int cuThreadExchangeStreamCaptureMode(int* mode) {
  int before = capture_mode;
  capture_mode = *mode;
  return *mode = before, 0;
}

int cuEventCreate(Context*** event, unsigned flags) { return *event = malloc(sizeof **event), 0; }
int cuEventDestroy_v2(Context** event) { return free(event), 0; }

int cuEventRecord(Context** event, void* stream) {
  if (is_capturing) abort();
  return *event = current, 0;
}

int cuEventQuery(Context** event) {
  if (is_capturing && capture_mode != RELAXED_CAPTURE) abort();
  return (*event)->is_blocked ? NOT_READY : 0;
}
