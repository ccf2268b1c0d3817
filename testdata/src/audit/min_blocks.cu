// -DONE changes only the launch bounds.
// A minimum of 1 block lets ptxas take more registers.
#ifdef ONE
__global__ void __launch_bounds__(256, 1)
#else
__global__ void __launch_bounds__(256)
#endif
gather(const float4* __restrict__ in, const int* __restrict__ at, float* __restrict__ out) {
  float s = 0;
  _Pragma("unroll") for (int k = 0; k < 24; ++k) {
    float4 v = in[at[threadIdx.x + 256 * k]];
    s = s * v.x + v.y * v.z + v.w;
  }
  out[threadIdx.x] = s;
}
