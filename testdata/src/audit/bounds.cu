// With BLOCKS=8, __launch_bounds__(256, 8) holds the kernel to 32 registers, and it spills.
// With BLOCKS=2 it does not.
__global__ void __launch_bounds__(256, BLOCKS) relax(float* p, int n) {
#ifdef SMEM
  asm volatile(".pragma \"enable_smem_spilling\";");
#endif
  float w[40];
  for (int k = 0; k < 40; ++k) w[k] = p[k * 256 + threadIdx.x];
  for (int it = 0; it < n; ++it) for (int k = 0; k < 40; ++k) w[k] = w[k] * w[0] + w[(k + 1) % 40];
  for (int k = 0; k < 40; ++k) p[k * 256 + threadIdx.x] = w[k];
}
