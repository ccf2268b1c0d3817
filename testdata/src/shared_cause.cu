// One function gives two kernels a local array, each on a line of its own.

__device__ __forceinline__ float lookup(const float* in, int which, bool squares)
{
    float table[64];
    if (squares) {
        for (int i = 0; i < 64; ++i) table[i] = in[i] * in[i];
    } else {
        for (int i = 0; i < 64; ++i) table[i] = in[i] + 1;
    }
    return table[which];
}

__global__ void squared(float* data, int which) { data[threadIdx.x] = lookup(data, which, true); }

__global__ void shifted(float* data, int which) { data[threadIdx.x] = lookup(data, which, false); }
