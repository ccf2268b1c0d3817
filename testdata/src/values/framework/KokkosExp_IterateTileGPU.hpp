// The stand-in's MDRange policy.
#pragma once

namespace Kokkos {
template <int> struct Rank {};
struct Point { int x, y; };
template <class> struct MDRangePolicy {
  Point lower, upper;
  MDRangePolicy(Point lower, Point upper) : lower(lower), upper(upper) {}
};

template <class Body> struct IterateTile {
  const Body& body;
  Point lower, upper;
  __device__ void exec_range() const {
    for (int j = lower.y + blockIdx.y * blockDim.y + threadIdx.y; j < upper.y; j += gridDim.y * blockDim.y) {
      for (int i = lower.x + blockIdx.x * blockDim.x + threadIdx.x; i < upper.x; i += gridDim.x * blockDim.x) {
        body(i, j);
      }
    }
  }
};

template <class Body> __global__ void tile_kernel(const Body body, Point lower, Point upper) {
  IterateTile<Body>{body, lower, upper}.exec_range();
}
template <class R, class Body> void parallel_for(MDRangePolicy<R> policy, const Body& body) {
  tile_kernel<<<1, 128>>>(body, policy.lower, policy.upper);
}
}
