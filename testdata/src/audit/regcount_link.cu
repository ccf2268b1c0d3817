// Built with -rdc=true, once with -DPART=1 and once with -DPART=2.
// `push` is capped at 64 registers and calls `track`, which has 253, so nvlink refuses them.
__device__ float track(const float* p, int n);
#if PART == 1
__global__ void __launch_bounds__(1024) push(float* p, int n) { p[threadIdx.x] = track(p + threadIdx.x, n); }
#else
__device__ float track(const float* p, int n) {
  float w[80];
  for (int k = 0; k < 80; ++k) w[k] = p[k * 32];
  for (int it = 0; it < n; ++it) for (int k = 0; k < 80; ++k) w[k] = w[k] * w[0] + w[(k + 1) % 80];
  float s = 0; for (int k = 0; k < 80; ++k) s += w[k];
  return s;
}
#endif
