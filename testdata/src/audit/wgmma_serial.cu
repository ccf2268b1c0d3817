// With -DLOG or -DTOUCH, ptxas serialises every wgmma (C7510, C7511).
// With -rdc=true it ignores setmaxnreg (C7504).
#include <cstdint>
#include <cstdio>
__device__ __forceinline__ void mma_tile(float (&d)[8], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, 1, 1, 1, 0, 0;"
    : "+f"(d[0]),"+f"(d[1]),"+f"(d[2]),"+f"(d[3]),"+f"(d[4]),"+f"(d[5]),"+f"(d[6]),"+f"(d[7]) : "l"(a), "l"(b));
}
__global__ void __launch_bounds__(384, 1) tile_gemm(const float* in, float* out, uint64_t da, uint64_t db, int steps) {
  extern __shared__ float stage[];
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    for (int s = 0; s < steps; ++s) {
      stage[(s & 3) * 128 + threadIdx.x] = in[s * 128 + threadIdx.x];
#ifdef LOG
      if (threadIdx.x == 0) printf("stage %d\n", s);
#endif
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    float acc[8] = {};
    for (int s = 0; s < steps; ++s) {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
      for (int k = 0; k < 4; ++k) mma_tile(acc, da + 2 * k + s, db + 2 * k + s);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#ifdef TOUCH
      acc[0] *= 0.5f;
      mma_tile(acc, da, db);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#endif
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    }
    for (int k = 0; k < 8; ++k) out[threadIdx.x * 8 + k] = acc[k];
  }
}
