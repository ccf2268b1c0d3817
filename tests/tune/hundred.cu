// A hundred kernels, from a few microseconds to a millisecond long, and from bound by memory to bound by arithmetic.
#include <utility>

template <int N> __global__ void relax(float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
#pragma unroll 4
  for (int step = 0; step < 1 << N % 10; ++step) value = 0.5f * value + __sinf(value + N);
  x[i] = value;
}

template <int... N> void launch_all(float* x, std::integer_sequence<int, N...>) {
  (relax<N><<<64 << N / 10, 256>>>(x), ...);
}

int main() {
  const size_t bytes = (64 << 9) * 256 * sizeof(float);
  float* x;
  cudaMalloc(&x, bytes);
  cudaMemset(x, 0, bytes);
  for (int pass = 0; pass < 3; ++pass) launch_all(x, std::make_integer_sequence<int, 100>());
  return cudaDeviceSynchronize();
}
