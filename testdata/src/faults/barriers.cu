// Uses all 16 named barriers, of which a multiprocessor of sm_90 has 64.
__global__ void last_barrier(float* p) {
  p[threadIdx.x] = 1;
  asm volatile("bar.sync 15;");
  p[threadIdx.x + 32] = p[31 - threadIdx.x];
}
