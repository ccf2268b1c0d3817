// A library like PyTorch's: it asks for CUPTI by soname, needs the release that it ships, and has a profiler.
#include <stdio.h>
#include <unistd.h>

int cuptiOnlyInNewerRelease(void);
int cuptiSubscribe(void** handle, void* callback, void* data);

void profile(void) {
  void* handle;
  printf("subscribed: %d\n", cuptiOnlyInNewerRelease() + cuptiSubscribe(&handle, profile, NULL));
}

void leave(void) { _exit(6); }
