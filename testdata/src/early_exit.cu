// A guarded write after an early exit, where nvdisasm 12 and 13 count differently.
__global__ void scale(int count, const double2* factors, double2* values) {
  double2 factor = *factors;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  double2 value = factor.x != 0 || factor.y != 0 ? values[i] : double2{};
  values[i] = {value.x * factor.x - value.y * factor.y, value.x * factor.y + value.y * factor.x};
}
