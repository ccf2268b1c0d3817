// The warps that give registers away keep 32 sums in a loop, which do not fit under their limit of 24.
extern "C" __global__ void __launch_bounds__(384, 1) roles(const float* in, float* out, int n) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    float sums[32] = {};

#pragma unroll 1
    for (int i = 0; i < n; ++i) {
      float x = in[i];
      for (int k = 0; k < 32; ++k) sums[k] = sums[k] * x + k;
    }
    for (int k = 0; k < 32; ++k) out[k * 128 + threadIdx.x] = sums[k];
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    out[threadIdx.x] = in[threadIdx.x];
  }
}
