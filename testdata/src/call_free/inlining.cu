// Callees that pass every kind of argument. With the kernel's cubin as its argument, the program prints a
// checksum of what the kernel wrote, which inlining them must not change.
#include <cstdio>

struct Mixed { signed char c; unsigned char u; short s; int i; float f; double d; long long l; };

__noinline__ __device__ Mixed scramble(Mixed m, bool flip, signed char c, unsigned short s, float2 v) {
  if (m.i % 5 == 0) return m;
  m.c = flip ? -m.c : m.c + c;
  m.u += 200;
  m.s = m.s * 31 - s;
  m.f = m.f / v.x + v.y;
  m.d = m.d / (m.c | 1) + m.s;
  m.l = m.l * m.c + m.u;
  return m;
}

__noinline__ __device__ short twice(int i, const int* table) {
  int copy[8];
  for (int k = 0; k < 8; ++k) copy[k] = table[k] + k * i;
  const Mixed start = {(signed char)i, 7, (short)-i, i, 1.5f, 0.25 * i, -3};
  const Mixed m = scramble(scramble(start, i & 1, -5, 60000, {3.f, 1.f}), true, i, i, {7.f, (float)i});
  return m.c + m.u + m.s + (int)m.f + (int)m.d + m.l + copy[i & 7];
}

extern "C" __global__ void mixed(int* out) {
  const int i = threadIdx.x;
  out[8 + i] = twice(i, out) * 3 + twice(1000 - i, out);
}

int main(int, char** argv) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  int* out;
  void* arguments[] = {&out};
  if (cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0) ||
      cudaLibraryGetKernel(&kernel, library, "mixed") || cudaMallocManaged(&out, 264 * sizeof(int)) ||
      cudaMemset(out, 0, 264 * sizeof(int)) || cudaLaunchKernel((const void*)kernel, 1, 256, arguments, 0, 0) ||
      cudaDeviceSynchronize())
    return 2;
  unsigned long long checksum = 0;
  for (int i = 0; i < 264; ++i) checksum = checksum * 31 + out[i];
  printf("%016llx\n", checksum);
}
