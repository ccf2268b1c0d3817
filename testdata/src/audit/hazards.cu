// Near misses of the hazards, and hazards that lie one call deeper.
#include <cstdint>
#include <cstdio>

#ifdef CHAIN
// Built with -rdc=true: stands between the two parts of regcount_link.cu.
__device__ float track(const float* p, int n);
__device__ __noinline__ float relay(const float* p, int n) { return track(p, n) + 1; }
__global__ void __launch_bounds__(1024) indirect(float* p, int n) { p[threadIdx.x] = relay(p, n); }
__global__ void uncapped(float* p, int n) { p[threadIdx.x] = relay(p, n); }
#else
__device__ __noinline__ void tell(int n) { printf("%d\n", n); }

template <int LIMIT> __global__ void __launch_bounds__(384, 1) logs(float* p, int n) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(LIMIT));
    tell(n);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 208;");
    p[threadIdx.x] = n;
  }
}
template __global__ void logs<24>(float*, int);
template __global__ void logs<32>(float*, int);

// Each wgmma is waited for because the source says so.
__global__ void __launch_bounds__(128) one_by_one(float* out, uint64_t a, uint64_t b) {
  float d[4] = {};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a + k), "l"(b + k));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  for (int k = 0; k < 4; ++k) out[threadIdx.x * 4 + k] = d[k];
}

// The division needs many registers, but far fewer than the window before it.
__global__ void early_peak(const float* in, double* out) {
  float v[60], s = 0, r = 0;
  for (int k = 0; k < 60; ++k) s += v[k] = in[k * 64 + threadIdx.x];
  for (int k = 0; k < 60; ++k) r = r * s + v[k];
  out[threadIdx.x] = out[(int)r] / r;
}
#endif
