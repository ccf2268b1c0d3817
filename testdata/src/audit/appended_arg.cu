// -DNEW appends a defaulted template parameter, and makes a small edit.
#ifdef NEW
template <int N, bool A, bool B, bool C = false>
#else
template <int N, bool A, bool B>
#endif
__global__ void k(const float* in, float* out) {
  constexpr int M = N * (1 + A + 2 * B);
  float v[M], s = 0;
  for (int i = 0; i < M; ++i) s += v[i] = in[i * 64 + threadIdx.x];
  for (int i = 0; i < M; ++i) out[i * 64 + threadIdx.x] = v[i] / 4 * s;
#ifdef NEW
  out[-1] = C;   // a small edit in the same commit
#endif
}
void* keep[] = {(void*)k<12, false, false>, (void*)k<12, true, false>, (void*)k<12, false, true>, (void*)k<12, true, true>};
