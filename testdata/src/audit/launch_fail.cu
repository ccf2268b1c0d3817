// Needs over 64 registers, so 1024 threads cannot launch.
// `mix` is to blame.
__device__ float line(const float* p, float x) { return p[0] + p[1] * x; }
__device__ float bell(const float* p, float x) { return p[0] * __expf(-(x - p[1]) * (x - p[1]) * p[2]); }
__device__ float mix(const float* p, float x, int n) {
  float w[80];
  for (int k = 0; k < 80; ++k) w[k] = p[k * 32];
  for (int it = 0; it < n; ++it)
    for (int k = 0; k < 80; ++k) w[k] = w[k] * x + w[(k + 1) % 80];
  float s = 0;
  for (int k = 0; k < 80; ++k) s += w[k];
  return s;
}
__global__ void fit(const float* p, float* y, int model, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  switch (model) {
    case 0: y[i] = line(p + i, y[i]); break;
    case 1: y[i] = bell(p + i, y[i]); break;
    case 2: y[i] = mix(p + i, y[i], n); break;
  }
}
