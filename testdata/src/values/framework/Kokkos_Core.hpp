// A stand-in with the shape of Kokkos: Views that are indexed by a call, and a kernel for each policy that reaches the
// user's lambda through layers of headers and a grid-stride loop.
#pragma once
#include <cstddef>
#include <type_traits>

#define KOKKOS_INLINE_FUNCTION __host__ __device__ inline
#define KOKKOS_LAMBDA [=] __host__ __device__

namespace Kokkos {
KOKKOS_INLINE_FUNCTION double exp(double x) { return ::exp(x); }
KOKKOS_INLINE_FUNCTION double log(double x) { return ::log(x); }
KOKKOS_INLINE_FUNCTION double sqrt(double x) { return ::sqrt(x); }
KOKKOS_INLINE_FUNCTION double fabs(double x) { return ::fabs(x); }
KOKKOS_INLINE_FUNCTION double fmin(double x, double y) { return ::fmin(x, y); }
KOKKOS_INLINE_FUNCTION double fmax(double x, double y) { return ::fmax(x, y); }

template <class Shape> struct View {
  using Element = std::remove_pointer_t<std::remove_pointer_t<std::remove_all_extents_t<Shape>>>;
  Element* data;
  size_t stride;
  KOKKOS_INLINE_FUNCTION Element& operator()(int i, int j, int k = 0) const {
    return data[i + stride * (j + std::extent_v<Shape> * k)];
  }
};

template <class Body> __global__ void range_kernel(const Body body, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    body(i);
  }
}
template <class Body> void parallel_for(const char*, int count, const Body& body) {
  range_kernel<<<1, 128>>>(body, count);
}
}

#include "KokkosExp_IterateTileGPU.hpp"
#include "Kokkos_Team.hpp"
