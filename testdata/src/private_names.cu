// Variables whose names a relocatable or debug build keeps in its instructions.

__device__ float secret_table[64];
__constant__ float secret_scale;

extern __device__ float elsewhere(float x);

__global__ void lookup(float* out)
{
    __shared__ float secret_tile[64];
    float secret_local = secret_table[threadIdx.x] * secret_scale;
    secret_tile[threadIdx.x] = secret_local;
    __syncthreads();
    out[threadIdx.x] = elsewhere(secret_tile[63 - threadIdx.x]) + secret_local;
}
