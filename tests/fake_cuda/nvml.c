// A libnvidia-ml.so.1 with one GPU, whose compute capability FAKE_SM may set.
#include <stdlib.h>

int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = 1, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) { return 0; }
int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz) { return *mhz = 1500, 0; }

int nvmlDeviceGetCudaComputeCapability(void* device, int* major, int* minor) {
  int sm = getenv("FAKE_SM") ? atoi(getenv("FAKE_SM")) : 90;
  return *major = sm / 10, *minor = sm % 10, 0;
}
