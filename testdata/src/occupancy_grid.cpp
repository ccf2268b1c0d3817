// Prints what NVIDIA's calculator gives over a grid of inputs. Each line has the architecture, threads, shared
// bytes and barriers, then the blocks that fit for 1 to 255 registers.
#include <cuda_occupancy.h>

#include <cstdio>
#include <initializer_list>

// The calculator takes these from the device. They are in the CUDA C++ Programming Guide.
struct Chip { int arch, threads, shared_kb; };
const Chip CHIPS[] = {{70, 2048, 96},  {75, 1024, 64},   {80, 2048, 164},  {86, 1536, 100},  {87, 1536, 164},
                      {89, 1536, 100}, {90, 2048, 228},  {100, 2048, 228}, {103, 2048, 228}, {107, 1024, 328},
                      {110, 1536, 228},
                      {120, 1536, 100}, {121, 1536, 100}};

int blocks(Chip chip, int threads, int shared, int barriers, int registers) {
  cudaOccDeviceProp device;
  device.computeMajor = chip.arch / 10;
  device.computeMinor = chip.arch % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = chip.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = chip.shared_kb << 10;
  device.reservedSharedMemPerBlock = chip.arch >= 80 ? 1024 : 0;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = registers;
  kernel.numBlockBarriers = barriers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  cudaOccDeviceState state;
  cudaOccResult result;
  bool failed = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared);
  return failed ? -1 : result.activeBlocksPerMultiprocessor;
}

int main() {
  for (Chip chip : CHIPS)
    for (int threads : {1, 32, 64, 96, 128, 200, 256, 384, 640, 1024})
      for (int shared : {0, 1, 7000, 20000, 49152, 60000})
        for (int barriers : {0, 1, 3, 16}) {
          printf("%d %d %d %d", chip.arch, threads, shared, barriers);
          for (int registers = 1; registers <= 255; ++registers)
            printf(" %d", blocks(chip, threads, shared, barriers, registers));
          puts("");
        }
}
