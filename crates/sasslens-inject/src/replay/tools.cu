// The kernels with which a replay looks after the program's memory. tools.rs launches them.
//
// tools.ptx is made from this file, and marked as old PTX so that every supported driver can compile it:
//   nvcc -arch=compute_75 -ptx tools.cu -o - | sed -E '/^\/\//d; s/^\.version.*/.version 7.0/; s/sm_75/sm_70/'
typedef unsigned long long u64;
typedef unsigned char u8;

#define FOR_EACH_WORD(at, size) \
  for (u64 at = 8ull * (blockIdx.x * blockDim.x + threadIdx.x); at < size; at += 8ull * gridDim.x * blockDim.x)

// Variables and registered host memory need not be aligned, nor a whole number of words long.
static __device__ u64 word_at(const u8* bytes, u64 at, u64 size) {
  if ((u64)bytes % 8 == 0 && at + 8 <= size) return *(const u64*)(bytes + at);
  u64 word = 0;
#pragma unroll 1
  for (u64 i = 0; i < 8 && at + i < size; ++i) word |= (u64)bytes[at + i] << 8 * i;
  return word;
}

// Only the NaNs that arithmetic produces count, since other NaN patterns are also small negative integers.
static __device__ bool is_nan64(u64 word) { return word << 1 == 0xfff0000000000000 || word == 0x7fffffffffffffff; }
static __device__ bool is_nan32(unsigned half) { return half << 1 == 0xff800000 || half == 0x7fffffff; }
static __device__ bool is_same32(unsigned a, unsigned b) { return a == b || (is_nan32(a) && is_nan32(b)); }
static __device__ bool has_nan(u64 word) { return is_nan64(word) || is_nan32(word) || is_nan32(word >> 32); }

// Starts as zeros. The bytes that differ at all are those from `size - tail` up to `end`.
struct Difference { u64 tail, end, words, new_nans; };

extern "C" __global__ void sasslens_compare(const u8* live, const u8* copy, u64 size, Difference* total) {
  Difference mine = {};
  FOR_EACH_WORD(at, size) {
    const u64 now = word_at(live, at, size), then = word_at(copy, at, size);
    if (now == then) continue;
    if (mine.tail == 0) mine.tail = size - at;
    mine.end = at + 8 < size ? at + 8 : size;
    if (is_nan64(now) && is_nan64(then)) continue;
    if (is_same32(now, then) && is_same32(now >> 32, then >> 32)) continue;
    mine.words += 1;
    mine.new_nans += has_nan(now) && !has_nan(then);
  }
  if (mine.tail == 0) return;
  atomicMax(&total->tail, mine.tail);
  atomicMax(&total->end, mine.end);
  atomicAdd(&total->words, mine.words);
  atomicAdd(&total->new_nans, mine.new_nans);
}

// Writes the words of `copy` that differ from `other`'s, and touches no others.
extern "C" __global__ void sasslens_copy_where_unlike(u8* live, const u8* copy, const u8* other, u64 size) {
  FOR_EACH_WORD(at, size) {
    const u64 word = word_at(copy, at, size);
    if (word == word_at(other, at, size)) continue;
    if ((u64)live % 8 == 0 && at + 8 <= size) {
      *(u64*)(live + at) = word;
    } else {
#pragma unroll 1
      for (u64 i = at; i < at + 8 && i < size; ++i) live[i] = copy[i];
    }
  }
}

struct Span { u64 start, end, is_pointed_to; };

// Marks the spans, which are sorted, that some word points into.
extern "C" __global__ void sasslens_find_pointers(const u8* bytes, u64 size, Span* spans, u64 count) {
  const u64 lowest = spans[0].start, highest = spans[count - 1].end;
  FOR_EACH_WORD(at, size) {
    const u64 word = word_at(bytes, at, size);
    if (word < lowest || word >= highest) continue;
    u64 low = 0, high = count;
    while (high - low > 1) {
      const u64 middle = (low + high) / 2;
      if (spans[middle].start <= word) low = middle; else high = middle;
    }
    if (word < spans[low].end) spans[low].is_pointed_to = 1;
  }
}

// Keeps the stream busy while the host queues a timed launch, so that the host's own time is not measured.
extern "C" __global__ void sasslens_delay(u64 cycles) {
  const u64 start = clock64();
  while (clock64() - start < cycles) {}
}
