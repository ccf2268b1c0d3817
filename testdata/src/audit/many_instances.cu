// -DEXTRA only gives the template one more argument. The code is the same.
#include <utility>
#ifdef EXTRA
template <int I, bool Fast = true>
#else
template <int I>
#endif
__global__ void k(float* o) {
  constexpr int n = I == 0 ? 40 : 2;
  float t[n], s = 0, r = I;
#pragma unroll
  for (int j = 0; j < n; ++j) s += t[j] = o[j * 64 + threadIdx.x];
#pragma unroll
  for (int j = 0; j < n; ++j) r = r * s + t[j];
  o[threadIdx.x] = r;
}
template <int... I> void all(std::integer_sequence<int, I...>) { (k<I><<<1, 1>>>(nullptr), ...); }
void run() { all(std::make_integer_sequence<int, COUNT>{}); }
