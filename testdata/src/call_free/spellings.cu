// Divisions and roots as people write them, for a patch to rewrite. With a host compiler it prints their results.
#include <cmath>
#include <cstdio>

#ifndef __CUDACC__
#define __host__
#define __device__
#endif
#define RATIO(a, b) ((a) / (b))

typedef double Real_t;
constexpr double kScale = 3.0;
struct Pair { double x, y; };
__host__ __device__ inline Pair operator/(const Pair& p, double s) { return {p.x / s, p.y / s}; }

template <class T> __host__ __device__ T either(T a, T b) { return(a)/b; }

__host__ __device__ inline void spelled(double* d, float* f, int n) {
  d[0] = d[1] / d[2] / (d[3] + 1) + n / 3 + d[n / 2] / 4.0;
  d[1] /= d[4] - d[5] / kScale;
  d[2] = Real_t(1.0) / d[6] - 1 / d[7] + (-1.0 / d[3]);
  d[3] = (d[4] + d[5]) // größe
         / /* by */ std::sqrt(d[6] / d[7]);
  f[0] = f[1] / f[2] + sqrtf(f[3]) + 1.0f / f[4] + d[0] / d[1];
  const Pair p = Pair{d[4], d[5]} / (d[6] / 7);
    // The compiler merges this root with the one above, and only one of them keeps its line.
  d[7] += std::sqrt(d[6] / d[7]);
  if (p.x / p.y > 0.5) d[4] = either(d[5], d[2]) + either(f[5], f[6]);
}

#ifdef __CUDACC__
extern "C" __global__ void __launch_bounds__(128 * (1 + 1), 2) written(double* d, float* f, int n) { spelled(d, f, n); }

extern "C" __global__ void hidden(double* d, double x) {
  d[0] = RATIO(d[1], d[2]);
  d[1] = (x) - d[3] / d[4];
}
#else
int main() {
  double d[] = {1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5};
  float f[] = {1.5f, 2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f, 8.5f};
  spelled(d, f, 11);
  for (int i = 0; i < 8; ++i) printf("%a %a\n", d[i], f[i]);
}
#endif
