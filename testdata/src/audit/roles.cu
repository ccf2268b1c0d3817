// Warps with two roles. -DOFF drops setmaxnreg, and -DHIGH=176 lowers the consumer's limit: both spill.
// -DLOG calls printf under a limit of 24.
#include <cstdio>
#ifndef HIGH
#define HIGH 240
#endif
template <int N, bool Up> __device__ void set_regs() {
#ifndef OFF
  if (Up) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(N)); else asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(N));
#endif
}
__global__ void __launch_bounds__(384, 1) roles(float* p, int n) {
  if (threadIdx.x < 128) {
    set_regs<24, false>();
#ifdef LOG
    if (threadIdx.x == 0) printf("producer %d\n", n);
#endif
    p[threadIdx.x] = n;
  } else {
    set_regs<HIGH, true>();
    float w[190];
    _Pragma("unroll") for (int k = 0; k < 190; ++k) w[k] = p[k * 384 + threadIdx.x];
    _Pragma("unroll 1") for (int it = 0; it < n; ++it) _Pragma("unroll") for (int k = 0; k < 190; ++k) w[k] = w[k] * w[0] + w[(k + 1) % 190];
    _Pragma("unroll") for (int k = 0; k < 190; ++k) p[k * 384 + threadIdx.x] = w[k];
  }
}
