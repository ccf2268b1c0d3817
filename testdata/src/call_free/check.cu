// Runs each kernel of operations.cu in three builds on the same operands: the hardware's own, the rewritten PTX
// and the header. `cargo xtask call-free` builds the cubins.
//
// A result is wrong if it is a number other than the hardware's. It is refused if it is NaN where the manual
// promises a number: for zeros and infinities, and inside the stated range.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

using u64 = unsigned long long;
constexpr u64 BATCH = 1 << 26, OPERANDS = 1ull << 32;

enum Kind { DIVISION, RECIPROCAL, ROOT, RECIPROCAL_ROOT };
struct Tally { u64 equal, nan, wrong, refused, example[3]; };

template <class T> struct Format;
template <> struct Format<double> {
  using Bits = u64;
  static constexpr int fraction = 52, exponent = 11;
  static constexpr double least = 1e-291, most = 1e306;
};
template <> struct Format<float> {
  using Bits = unsigned;
  static constexpr int fraction = 23, exponent = 8;
  static constexpr double least = 4e-31, most = 8e37;
};

template <class T> __device__ u64 bits_of(T x) {
  typename Format<T>::Bits bits;
  memcpy(&bits, &x, sizeof x);
  return bits;
}

template <class T> __device__ T from_bits(u64 wide) {
  const typename Format<T>::Bits bits = wide;
  T x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// SplitMix64.
struct Random {
  u64 state;
  __device__ u64 operator()() {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
};

// Random, zero, nearly zero, nearly all ones, or one run of ones or of zeros.
__device__ u64 any_fraction(Random& random) {
  const u64 run = ~0ull >> random() % 64 << random() % 53;
  switch (random() % 8) {
    case 0: return 0;
    case 1: return random() % 256;
    case 2: return ~(random() % 256);
    case 3: return run;
    case 4: return ~run;
    default: return random();
  }
}

// Every exponent, with more weight on both ends, which hold zeros, subnormals, infinities and NaN.
template <class T> __device__ T with_any_exponent(u64 fraction, Random& random) {
  constexpr int F = Format<T>::fraction, E = Format<T>::exponent;
  const u64 choice = random() % 16;
  const u64 exponent = choice == 0 ? 0 : choice == 1 ? ~0ull : choice == 2 ? random() % 16 - 8 : random();
  return from_bits<T>((random() & 1) << (F + E) | exponent % (1 << E) << F | fraction % (1ull << F));
}

// Fractions whose quotient lies as near as can be to the middle between two numbers: b * Q = a * 2^k + r, for an
// odd Q that has one bit too many, and a small r.
template <class T> __device__ void hard_quotient(Random& random, u64& a, u64& b) {
  constexpr int P = Format<T>::fraction + 1;
  b = random() >> (64 - P) | 1ull << (P - 1) | 1;
  u64 inverse = b;
  for (int step = 0; step < 5; ++step) inverse *= 2 - b * inverse;
  const long long r = (long long)(random() % 8) * 2 - 7;
  const u64 Q = r * inverse % (1ull << (P + 1));
  const unsigned __int128 product = (unsigned __int128)b * Q - r;
  a = product >> (P + 1);
  if (a >> (P - 1) == 0) a <<= 1;
}

// Likewise for a root: K * K = x * 2^k + r. K is lifted bit by bit.
template <class T> __device__ u64 hard_square(Random& random) {
  constexpr int P = Format<T>::fraction + 1;
  const u64 r = 1 + 8 * (random() % (1 << 16) - (1 << 15));
  u64 K = 1;
  for (int bit = 3; bit < P + 2; ++bit)
    if ((K * K - r) >> bit & 1) K += 1ull << (bit - 1);
  K %= 1ull << (P + 1);
  if (K >> P == 0) K = (1ull << (P + 1)) - K;
  const u64 x = ((unsigned __int128)K * K - (long long)r) >> (P + 2);
  return x >> (P - 1) ? x : x << 1;
}

template <class T> __global__ void make_operands(Kind kind, u64 first, T* as, T* bs) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  Random random{Random{first + i}()};
  u64 a = any_fraction(random), b = any_fraction(random);
  if (random() % 4 == 0) {
    if (kind == ROOT) b = hard_square<T>(random);
    else hard_quotient<T>(random, a, b);
  }
  as[i] = with_any_exponent<T>(a, random);
  // A float operation with one operand gets every float.
  bs[i] = sizeof(T) == 4 && kind != DIVISION ? from_bits<T>(first + i) : with_any_exponent<T>(b, random);
}

template <class T> __global__ void compare(Kind kind, const T* as, const T* bs, const T* right, const T* got, Tally* tally) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const T a = kind == DIVISION ? as[i] : 1, b = bs[i];
  const auto in_range = [](double x) { return fabs(x) >= Format<T>::least && fabs(x) <= Format<T>::most; };
  const auto is_special = [](double x) { return x == 0 || isinf(x); };
  const auto is_usual = [&](double x) { return is_special(x) || in_range(x); };
  const bool is_promised = is_usual(a) && is_usual(b) && (is_special(a) || is_special(b) || in_range(right[i]));

  const bool equal = bits_of(got[i]) == bits_of(right[i]) || (isnan(got[i]) && isnan(right[i]));
  const bool wrong = !equal && !isnan(got[i]), refused = !equal && !wrong && is_promised;
  const int equals = __syncthreads_count(equal), nans = __syncthreads_count(!equal && !wrong);
  if (threadIdx.x == 0) atomicAdd(&tally->equal, equals), atomicAdd(&tally->nan, nans);
  if ((wrong || refused) && atomicAdd(wrong ? &tally->wrong : &tally->refused, 1) == 0) {
    tally->example[0] = bits_of(a), tally->example[1] = bits_of(b), tally->example[2] = bits_of(got[i]);
  }
}

void must(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(2);
}

template <class T> T* allocate(u64 count) {
  T* memory;
  must(cudaMalloc(&memory, count * sizeof(T)));
  must(cudaMemset(memory, 0, count * sizeof(T)));
  return memory;
}

cudaKernel_t load(const std::string& file, const std::string& name) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  must(cudaLibraryLoadFromFile(&library, (file + ".cubin").c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  must(cudaLibraryGetKernel(&kernel, library, name.c_str()));
  return kernel;
}

template <class T> bool check(const std::string& name, Kind kind) {
  T *as = allocate<T>(BATCH), *bs = allocate<T>(BATCH), *right = allocate<T>(BATCH), *got = allocate<T>(BATCH);
  Tally* tallies = allocate<Tally>(2);
  const cudaKernel_t hardware = load("hardware", name), forms[] = {load(name, name), load("header", name)};
  const auto launch = [&](cudaKernel_t kernel, T* result) {
    void* arguments[] = {&as, &bs, &result};
    must(cudaMemsetAsync(result, 0x55, BATCH * sizeof(T)));
    must(cudaLaunchKernel((const void*)kernel, BATCH / 256, 256, arguments, 0, 0));
  };
  for (u64 first = 0; first < OPERANDS; first += BATCH) {
    make_operands<<<BATCH / 256, 256>>>(kind, first, as, bs);
    launch(hardware, right);
    for (int form = 0; form < 2; ++form) {
      launch(forms[form], got);
      compare<<<BATCH / 256, 256>>>(kind, as, bs, right, got, tallies + form);
    }
  }
  bool passed = true;
  for (int form = 0; form < 2; ++form) {
    Tally t;
    must(cudaMemcpy(&t, tallies + form, sizeof t, cudaMemcpyDeviceToHost));
    printf("%-9s %-6s %10llu equal %10llu NaN %llu wrong %llu refused\n", name.c_str(), form ? "header" : "PTX",
           t.equal, t.nan, t.wrong, t.refused);
    if (t.wrong || t.refused) printf("  such as %llx, %llx -> %llx\n", t.example[0], t.example[1], t.example[2]);
    passed &= !t.wrong && !t.refused && t.equal + t.nan == OPERANDS;
  }
  for (void* memory : {(void*)as, (void*)bs, (void*)right, (void*)got, (void*)tallies}) must(cudaFree(memory));
  return passed;
}

int main() {
  bool passed = check<double>("div_f64", DIVISION);
  passed &= check<double>("rcp_f64", RECIPROCAL);
  passed &= check<double>("sqrt_f64", ROOT);
  passed &= check<double>("rsqrt_f64", RECIPROCAL_ROOT);
  passed &= check<float>("div_f32", DIVISION);
  passed &= check<float>("rcp_f32", RECIPROCAL);
  passed &= check<float>("sqrt_f32", ROOT);
  puts(passed ? "passed" : "FAILED");
  return !passed;
}
