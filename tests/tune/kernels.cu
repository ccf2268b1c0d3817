// The kernels of program.cpp. Each updates its input in place, so a replay that is not undone changes the checksum.
// driver.cpp has a stand-in for each, and tells the builds apart by their `built_...` variables.
#include <cstdio>

__device__ double three_divisions(const double* x, int i, int n) {
  return x[i] / (x[n + i] + 1) + x[2 * n + i] / (x[3 * n + i] + 1) + x[n + i] / (x[2 * n + i] + 1);
}
__device__ double one_division(double a) { return 1.5 * a / (a + 2); }

__device__ void update(double* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += one_division(three_divisions(x, i, n));
}

#ifdef FAULT
__device__ int built_to_fault;
#elif defined HANG
__device__ volatile int built_to_hang;
#elif defined WRONG
__device__ int built_to_be_wrong;
#endif

extern "C" __global__ void step(double* x, int n) {
  update(x, n);
#ifdef FAULT
  if (!built_to_fault) __trap();
#elif defined HANG
  while (!built_to_hang) {}
#elif defined WRONG
  if (blockIdx.x + threadIdx.x == 0) x[4 * n - 1] += 1 + built_to_be_wrong;
#endif
}

extern "C" __global__ void step_behind_pointer(double** x, int n) { update(*x, n); }

__constant__ double scale;
__device__ int launches;
__device__ __managed__ double managed_sum;
__device__ char letters[3];
__device__ char* first_letter = letters;

extern "C" __global__ void step_with_variables(double* x, int n) {
  static int own_launches;
  update(x, n);
  if (blockIdx.x + threadIdx.x > 0) return;
  managed_sum += scale;
  x[0] += ++launches + ++own_launches + managed_sum;
}

extern "C" __global__ void step_through_variable(double* x, int n) {
  update(x, n);
  if (blockIdx.x + threadIdx.x == 0) x[0] += ++first_letter[2];
}

extern "C" __global__ void step_with_atomics(double* x, int n, unsigned* order) {
  update(x, n);
  order[1 + atomicInc(order, n - 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void step_with_printf(double* x, int n, int prints) {
  update(x, n);
  if (prints && blockIdx.x + threadIdx.x == 0) printf("from the GPU\n");
}

extern "C" __global__ void step_after_host(double* x, int n, volatile unsigned* is_ready) {
  while (!*is_ready) {}
  update(x, n);
}

extern "C" __global__ void step_with_surface(double* x, int n, cudaSurfaceObject_t surface) {
  update(x, n);
  if (surface) surf1Dwrite(n, surface, 0);
}

__device__ void (*extra_work)(double*, int) = update;

extern "C" __global__ void step_with_indirect_call(double* x, int n) { extra_work(x, n); }

#ifdef HEAP
extern "C" __global__ void step_with_malloc(double* x, int n, void** block) {
  update(x, n);
  if (block) *block = malloc(n);
}
#endif
