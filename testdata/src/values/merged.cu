// Code whose instructions do not map to its statements one to one.

// Neighbouring loads become two of 128 bits, each with the line of one statement.
__global__ void weights(const double* in, double* out, int n) {
  __shared__ alignas(16) double table[4];
  if (threadIdx.x < 4) table[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const double w0 = table[0];
  const double w1 = table[1];
  const double w2 = table[2];
  const double w3 = table[3];
  double sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += ((w0 * in[i] + w1) * in[i] + w2) * in[i] + w3;
  out[threadIdx.x] = sum;
}

// Only the choice between 0 and 1 is kept for `east`, and `count` is as wide as a pointer.
__global__ void stencil(const float* __restrict__ in, float* __restrict__ out, int width, long count) {
  int c = threadIdx.x;
  int east = (c == width - 1) ? c : c + 1;
  for (int layer = 0; layer < count; ++layer) {
    out[c] = in[c] + in[east] + in[(count - 1) * layer];
    c += width;
    east += width;
  }
}
