// For each reason that `explain` gives, a kernel before and after the edit that it advises.
#include <type_traits>

template <bool Edited> using Read = std::conditional_t<Edited, const volatile double*, const double*>;

template <bool Edited> __global__ void hoisted(const double* w, const double* x, double* out, int n) {
  Read<Edited> weights = w;
  double acc = 0;
#pragma unroll 1
  for (int f = 0; f < n; ++f) {
    double s = x[f], own = 0;
    for (int k = 0; k < 12; ++k) own = own * s + weights[threadIdx.x + 1024 * k];
    acc += log(exp(own) + s);
  }
  out[threadIdx.x] = acc;
}

template <bool Edited> __global__ void reused(const double* a, double* out) {
  Read<Edited> in = a + threadIdx.x;
  double first = 0, second = 0;
  for (int k = 0; k < 12; ++k) first = first * 3 + in[64 * k];
  double scale = log(exp(first) + 1);
  for (int k = 0; k < 12; ++k) second = second * scale + in[64 * k];
  out[threadIdx.x] = second;
}

template <bool Edited> __global__ void early(const double* __restrict__ a, double* __restrict__ out) {
    const double* in = a + threadIdx.x;
  double sum = 0;
#pragma unroll(Edited ? 1 : 48)
  for (int k = 0; k < 48; ++k) sum = sum * sum + in[64 * k] * in[64 * k + 32];
  out[threadIdx.x] = sum;
}

template <bool Edited> __global__ void written(const volatile double* a, double* out) {
  double kept[12], sum = 0;
  for (int k = 0; k < 12; ++k) sum += kept[k] = a[threadIdx.x + 64 * k];
  double scale = log(exp(sum) + 1), result = 0;
  for (int k = 0; k < 12; ++k) result = result * scale + (Edited ? a[threadIdx.x + 64 * k] : kept[k]);
  out[threadIdx.x] = result;
}

template <bool Edited> __global__ void carried(const double* a, double* out, int n) {
  constexpr int passes = Edited ? 2 : 1, each = 16 / passes;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    double sums[each] = {};
#pragma unroll 1
    for (int i = 0; i < n; ++i) {
      double x = a[i + threadIdx.x];
      for (int k = 0; k < each; ++k) sums[k] = sums[k] * x + (k + 1);
    }
    for (int k = 0; k < each; ++k) out[(pass * each + k) * 128 + threadIdx.x] = sums[k];
  }
}

// The compiler keeps one pointer for each row of the unrolled loop.
template <bool Edited> __global__ void addresses(const float* __restrict__ a, const size_t* __restrict__ starts, float* __restrict__ out, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 32) {
#pragma unroll(Edited ? 1 : 12)
        for (int row = 0; row < 12; ++row) sum = sum * 0.5f + a[starts[row] + i];
  }
  out[threadIdx.x] = sum;
}

#define BOTH(kernel) void* kernel##_pair[] = {(void*)kernel<false>, (void*)kernel<true>};
BOTH(hoisted) BOTH(reused) BOTH(early) BOTH(written) BOTH(carried) BOTH(addresses)
