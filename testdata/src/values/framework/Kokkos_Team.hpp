// The stand-in's Team policy, whose inner loops run in the library between two lambdas of the user.
#pragma once

namespace Kokkos {
struct TeamMember {
  int rank;
  KOKKOS_INLINE_FUNCTION int league_rank() const { return rank; }
};
template <class = void> struct TeamPolicy {
  using member_type = TeamMember;
  int league, team;
  TeamPolicy(int league, int team) : league(league), team(team) {}
};
struct ThreadRange { int count; };
KOKKOS_INLINE_FUNCTION ThreadRange TeamThreadRange(const TeamMember&, int count) { return {count}; }

template <class Body> KOKKOS_INLINE_FUNCTION void parallel_for(const ThreadRange& range, const Body& body) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
  for (int j = threadIdx.y; j < range.count; j += blockDim.y) body(j);
#endif
}

template <class Body> __global__ void team_kernel(const Body body, int league) {
  for (int rank = blockIdx.x; rank < league; rank += gridDim.x) {
    body(TeamMember{rank});
  }
}
template <class Body> void parallel_for(TeamPolicy<> policy, const Body& body) {
  team_kernel<<<1, 128>>>(body, policy.league);
}
}
