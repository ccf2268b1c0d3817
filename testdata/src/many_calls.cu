// A kernel so long that a pixel of its chart is several instructions, with a call in every step.

__global__ void many_calls(double* out, const double* in)
{
    double a = in[threadIdx.x], b = in[64];
    float c = in[128];
#pragma unroll
    for (int step = 0; step < 60; ++step) {
        a = (a + c) / (b + step);
#pragma unroll
        for (int turn = 0; turn < 90; ++turn) c = c * c + 0.25f;
    }
    out[threadIdx.x] = a + c;
}
