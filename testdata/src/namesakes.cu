// Compiled twice into one file, so that it has two static kernels of one name. Only the one with more TAPS is costly.

static __global__ void smooth(float* data)
{
    float taps[TAPS], sum = 0, result = 0;
#pragma unroll
    for (int i = 0; i < TAPS; ++i) sum += taps[i] = data[i * 64 + threadIdx.x];
#pragma unroll
    for (int i = 0; i < TAPS; ++i) result = result * sum + taps[i];
    data[threadIdx.x] = result;
}

void launch(float* data) { smooth<<<1, 1>>>(data); }
