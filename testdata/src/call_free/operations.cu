// One kernel for each operation that has a call-free form: plain, or with -DFROM_HEADER as a patch writes it.
#ifdef FROM_HEADER
#include "sasslens_call_free.h"
#define EITHER(plain, patched) patched
#else
#define EITHER(plain, patched) plain
#endif

#define KERNEL(name, T, plain, patched)                                  \
  extern "C" __global__ void name(const T* as, const T* bs, T* result) { \
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;            \
    const T a = as[i], b = bs[i];                                        \
    (void)a;                                                             \
    result[i] = EITHER(plain, patched);                                  \
  }

KERNEL(div_f64, double, a / b, sasslens::div<double>(a, b))
KERNEL(rcp_f64, double, 1.0 / b, sasslens::rcp<double>(1.0, b))
KERNEL(sqrt_f64, double, sqrt(b), sasslens::sqrt<double>(b))
KERNEL(rsqrt_f64, double, rsqrt(b), sasslens::rsqrt(b))
KERNEL(div_f32, float, a / b, sasslens::div<float>(a, b))
KERNEL(rcp_f32, float, 1.0f / b, sasslens::rcp<float>(1.0f, b))
KERNEL(sqrt_f32, float, sqrtf(b), sasslens::sqrtf(b))
