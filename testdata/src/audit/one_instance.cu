// One instance, whose tile size is -DTILE.
template <int N> __global__ void k(float* p) {
  float v[N], s = 0;
  for (int i = 0; i < N; ++i) s += v[i] = p[threadIdx.x + 128 * i];
  for (int i = 0; i < N; ++i) p[threadIdx.x + 128 * i] = v[i] * s;
}
template __global__ void k<TILE>(float*);
