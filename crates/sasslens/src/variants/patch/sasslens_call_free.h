// Division and square root without the hidden call. Written by sasslens; use it under any licence you like.
//
// On the device each function gives the correctly rounded result or NaN, and never another number. Zeros and
// infinities behave as IEEE 754 says. The NaN comes where an operand or the result is very large or very small:
// for a double outside 1e-291 to 1e306, for a float outside 4e-31 to 8e37. On the host they are the operators.
//
//   sasslens::div(a, b)          a / b
//   sasslens::div_assign(a, b)   a /= b
//   sasslens::rcp(1.0, x)        1.0 / x, in fewer steps
//   sasslens::sqrt(x), sasslens::sqrtf(x), sasslens::rsqrt(x)
//
// sasslens::div<double>(a, b) changes a division of doubles only, and likewise <float>. Integers and classes
// always get their own operator.
#ifndef SASSLENS_CALL_FREE_H
#define SASSLENS_CALL_FREE_H

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

#if defined(__CUDACC_RTC__)
#define SASSLENS_FUNCTION __device__ __forceinline__
#elif defined(__CUDACC__)
#define SASSLENS_FUNCTION __host__ __device__ __forceinline__
#else
#define SASSLENS_FUNCTION inline
#endif

// nvcc neither hoists inline assembly out of a loop nor unrolls a loop that has some, so its built-ins stand in
// where they are known to exist.
#if defined(__CUDA_ARCH__) && defined(__NVCC__) && (__CUDACC_VER_MAJOR__ == 12 || __CUDACC_VER_MAJOR__ == 13)
#define SASSLENS_BUILT_INS
extern "C" __device__ double __nvvm_rcp_approx_ftz_d(double);
extern "C" __device__ float __nvvm_div_approx_ftz_f(float, float);
extern "C" __device__ float __nvvm_rsqrt_approx_ftz_f(float);
#endif

namespace sasslens {
namespace form {

#ifdef __CUDA_ARCH__

// The hardware's estimates.
#ifdef SASSLENS_BUILT_INS
SASSLENS_FUNCTION double rcp_seed(double x) { return __nvvm_rcp_approx_ftz_d(x); }
SASSLENS_FUNCTION float rcp_seed(float x) { return __nvvm_div_approx_ftz_f(1.0f, x); }
SASSLENS_FUNCTION float rsqrt_seed(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
#else
SASSLENS_FUNCTION double rcp_seed(double x) { asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x)); return x; }
SASSLENS_FUNCTION float rcp_seed(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
SASSLENS_FUNCTION float rsqrt_seed(float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
#endif
SASSLENS_FUNCTION double rsqrt_seed(double x) { asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x)); return x; }

SASSLENS_FUNCTION unsigned high(double x) { return __double2hiint(x); }
SASSLENS_FUNCTION double with_low(double x, unsigned low) { return __hiloint2double(high(x), low); }
SASSLENS_FUNCTION bool is_infinite(double x) { return ::fabs(x) == __hiloint2double(0x7ff00000, 0); }
SASSLENS_FUNCTION bool is_infinite(float x) { return ::fabsf(x) == __uint_as_float(0x7f800000); }

// The fast path's result if it is exact; else the one for an operand that is zero or infinite; else NaN.
SASSLENS_FUNCTION double choose(bool is_exact, double fast, bool is_special, double special) {
    // With a call in one of its arms, a conditional would become a branch.
  const unsigned fast_high = high(fast), fast_low = __double2loint(fast), special_high = high(special);
  const unsigned other = is_special ? special_high : 0x7ff80000;
  return __hiloint2double(is_exact ? fast_high : other, is_exact ? fast_low : 0);
}
SASSLENS_FUNCTION float choose(bool is_exact, float fast, bool is_special, float special) {
    const float nan = __uint_as_float(0x7fffffff), other = is_special ? special : nan;
  return is_exact ? fast : other;
}

// A cubic and then a quadratic Newton step towards 1/x.
SASSLENS_FUNCTION double refine_rcp(double x, double r) {
  const double e = __fma_rn(-x, r, 1.0);
  r = __fma_rn(r, __fma_rn(e, e, e), r);
  return __fma_rn(r, __fma_rn(-x, r, 1.0), r);
}

// A cubic Newton step towards 1/sqrt(x).
SASSLENS_FUNCTION double refine_rsqrt(double x, double r) {
  const double e = __fma_rn(x, -__dmul_rn(r, r), 1.0);
  return __fma_rn(__fma_rn(e, 0.375, 0.5), __dmul_rn(r, e), r);
}

// Each form below is ptxas's own fast path, with the seed and the range that ptxas uses.
SASSLENS_FUNCTION double div(double a, double b) {
  const double seed = rcp_seed(b), r = refine_rcp(b, with_low(seed, 1));
  const double rough = __dmul_rn(a, r), q = __fma_rn(r, __fma_rn(-b, rough, a), rough);
  // High words compare as floats. The product is NaN for a huge b.
  const float size = __fmaf_rn(0.0f, __uint_as_float(high(b)), __uint_as_float(high(q)));
  const bool is_normal = ::fabsf(size) > __uint_as_float(0x00100000);
  const bool is_tiny = ::fabsf(__uint_as_float(high(a))) < __uint_as_float(0x03600000);
  const bool is_special = ((a == 0) & (b == b)) | (b == 0) | is_infinite(a) | is_infinite(b);
  return choose(is_normal & !is_tiny, q, is_special, __dmul_rn(a, seed));
}

SASSLENS_FUNCTION double rcp(double x) {
  const double seed = rcp_seed(x);
  const unsigned low = high(x) + 0x300402;
  const bool is_exact = (low & 0x7fffffff) >= 0x400402;
  return choose(is_exact, refine_rcp(x, with_low(seed, low)), (x == 0) | is_infinite(x), seed);
}

SASSLENS_FUNCTION double sqrt(double x) {
  const unsigned low = high(x) + 0xfcb00000;
  const double r = refine_rsqrt(x, with_low(rsqrt_seed(x), low)), s = __dmul_rn(x, r);
  const double half_r = __hiloint2double(high(r) - 0x100000, __double2loint(r));
  const bool is_special = (x == 0) | (x == __hiloint2double(0x7ff00000, 0));
  return choose(low < 0x7ca00000, __fma_rn(__fma_rn(s, -s, x), half_r, s), is_special, x);
}

SASSLENS_FUNCTION double rsqrt(double x) {
  const double seed = rsqrt_seed(x);
  const bool is_special = (x == 0) | (x == __hiloint2double(0x7ff00000, 0));
  return choose(high(x) - 0x100000 < 0x7fe00000, refine_rsqrt(x, seed), is_special, seed);
}

// A remainder may be subnormal, so it takes the fma that -ftz leaves alone.
SASSLENS_FUNCTION float div(float a, float b) {
  const float seed = rcp_seed(b), r = __fmaf_ieee_rn(seed, __fmaf_ieee_rn(-b, seed, 1.0f), seed);
  const float rough = __fmul_rn(a, r), q = __fmaf_ieee_rn(r, __fmaf_ieee_rn(-b, rough, a), rough);
  const bool is_exact = (::fabsf(q) >= __uint_as_float(0x01000000)) & (::fabsf(a) >= __uint_as_float(0x0d000000));
  const bool is_special = (a == 0) | (b == 0) | is_infinite(a) | is_infinite(b);
  return choose(is_exact, q, is_special, __fmul_rn(a, seed));
}

SASSLENS_FUNCTION float rcp(float x) {
  const float seed = rcp_seed(x), r = __fmaf_ieee_rn(seed, __fmaf_ieee_rn(-x, seed, 1.0f), seed);
  const bool is_exact = ((__float_as_uint(x) + 0x1800000) & 0x7f800000) > 0x1ffffff;
  return choose(is_exact, r, (x == 0) | is_infinite(x), seed);
}

SASSLENS_FUNCTION float sqrt(float x) {
  const float r = rsqrt_seed(x), s = __fmul_rn(x, r);
  const float root = __fmaf_ieee_rn(__fmaf_ieee_rn(-s, s, x), __fmul_rn(r, 0.5f), s);
  const bool is_special = (x == 0) | (x == __uint_as_float(0x7f800000));
  return choose(__float_as_uint(x) - 0x0d000000 < 0x72800000, root, is_special, x);
}

SASSLENS_FUNCTION float rsqrt(float x) { return ::rsqrtf(x); }

#else

SASSLENS_FUNCTION double div(double a, double b) { return a / b; }
SASSLENS_FUNCTION double rcp(double x) { return 1 / x; }
SASSLENS_FUNCTION double sqrt(double x) { return ::sqrt(x); }
SASSLENS_FUNCTION double rsqrt(double x) { return 1 / ::sqrt(x); }
SASSLENS_FUNCTION float div(float a, float b) { return a / b; }
SASSLENS_FUNCTION float rcp(float x) { return 1 / x; }
SASSLENS_FUNCTION float sqrt(float x) { return ::sqrtf(x); }
SASSLENS_FUNCTION float rsqrt(float x) { return 1 / ::sqrtf(x); }

#endif

}  // namespace form

namespace detail {

// Picks a form where the result's type T is the one that was asked for, and else the plain operation.
template <class Only, class T> struct Pick {
  template <class A, class B> static SASSLENS_FUNCTION T div(A a, B b) { return a / b; }
  template <class A, class B> static SASSLENS_FUNCTION T rcp(A a, B b) { return a / b; }
  static SASSLENS_FUNCTION T sqrt(T x) { return ::sqrt(x); }
  };
template <class T> struct Pick<T, T> {
  static SASSLENS_FUNCTION T div(T a, T b) { return form::div(a, b); }
  static SASSLENS_FUNCTION T rcp(T a, T b) { return a == 1 || a == -1 ? a * form::rcp(b) : form::div(a, b); }
  static SASSLENS_FUNCTION T sqrt(T x) { return form::sqrt(x); }
};
template <> struct Pick<void, double> : Pick<double, double> {};
template <> struct Pick<void, float> : Pick<float, float> {};

// Numbers are passed by value, so that a host constant can be one. Classes are passed on as they came.
template <class T> struct IsClass { static const bool value = __is_class(T) || __is_union(T); };
template <class T> struct IsClass<T&> : IsClass<T> {};
template <bool> struct If {};
template <> struct If<true> { typedef int type; };
template <class T> using Class = typename If<IsClass<T>::value>::type;
template <class T> using Number = typename If<!IsClass<T>::value>::type;

using ::sqrt;
template <class T> SASSLENS_FUNCTION auto class_sqrt(T&& x) -> decltype(sqrt(static_cast<T&&>(x))) {
  return sqrt(static_cast<T&&>(x));
}

}  // namespace detail

#define SASSLENS_DIVISION(name)                                                                         \
  template <class Only = void, class A, class B, detail::Number<A> = 0, detail::Number<B> = 0>          \
  SASSLENS_FUNCTION auto name(A a, B b) -> decltype(a / b) {                                            \
    return detail::Pick<Only, decltype(a / b)>::name(a, b);                                             \
  }                                                                                                     \
  template <class Only = void, class A, class B, detail::Class<A> = 0, detail::Number<B> = 0>           \
  SASSLENS_FUNCTION auto name(A&& a, B b) -> decltype(static_cast<A&&>(a) / b) {                        \
    return static_cast<A&&>(a) / b;                                                                     \
  }                                                                                                     \
  template <class Only = void, class A, class B, detail::Number<A> = 0, detail::Class<B> = 0>           \
  SASSLENS_FUNCTION auto name(A a, B&& b) -> decltype(a / static_cast<B&&>(b)) {                        \
    return a / static_cast<B&&>(b);                                                                     \
  }                                                                                                     \
  template <class Only = void, class A, class B, detail::Class<A> = 0, detail::Class<B> = 0>            \
  SASSLENS_FUNCTION auto name(A&& a, B&& b) -> decltype(static_cast<A&&>(a) / static_cast<B&&>(b)) {    \
    return static_cast<A&&>(a) / static_cast<B&&>(b);                                                   \
  }
SASSLENS_DIVISION(div)
SASSLENS_DIVISION(rcp)
#undef SASSLENS_DIVISION

template <class Only = void, class A, class B, detail::Number<A> = 0>
SASSLENS_FUNCTION A& div_assign(A& a, B b) {
  a = sasslens::div<Only>(a, b);
  return a;
}
template <class Only = void, class A, class B, detail::Class<A> = 0>
SASSLENS_FUNCTION auto div_assign(A&& a, B b) -> decltype(static_cast<A&&>(a) /= b) {
  return static_cast<A&&>(a) /= b;
}

template <class Only = void, class T, detail::Number<T> = 0>
SASSLENS_FUNCTION auto sqrt(T x) -> decltype(::sqrt(x)) {
  return detail::Pick<Only, decltype(::sqrt(x))>::sqrt(x);
}
template <class Only = void, class T, detail::Class<T> = 0>
SASSLENS_FUNCTION auto sqrt(T&& x) -> decltype(detail::class_sqrt(static_cast<T&&>(x))) {
  return detail::class_sqrt(static_cast<T&&>(x));
}
SASSLENS_FUNCTION float sqrtf(float x) { return form::sqrt(x); }

using form::rsqrt;

}  // namespace sasslens

#undef SASSLENS_BUILT_INS
#undef SASSLENS_FUNCTION
#endif
