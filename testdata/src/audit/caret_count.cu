// Spills on six lines. Line 6 has 31 of the 185 spill instructions.
__global__ void __launch_bounds__(1024, 2) k(float* p) {
  float a[16], b[16], c[16], s = 0;
  for (int i = 0; i < 16; ++i) s += a[i] = p[threadIdx.x + 1024 * i];
  for (int i = 0; i < 16; ++i) s += b[i] = p[threadIdx.x + 1024 * (i + 16)];
  for (int i = 0; i < 16; ++i) s += c[i] = p[threadIdx.x + 1024 * (i + 32)];
  __syncthreads();
  for (int i = 0; i < 16; ++i) p[threadIdx.x + 1024 * i] = a[i] * s;
  for (int i = 0; i < 16; ++i) p[threadIdx.x + 1024 * (i + 16)] = b[i] * s;
  for (int i = 0; i < 16; ++i) p[threadIdx.x + 1024 * (i + 32)] = c[i] * s;
}
