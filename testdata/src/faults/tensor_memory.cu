// One kernel allocates tensor memory, and the other does not.
__global__ void allocates(unsigned* out) {
  __shared__ unsigned address;
  unsigned slot = __cvta_generic_to_shared(&address);
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(slot) : "memory");
  *out = address;
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(address));
}

__global__ void plain(unsigned* out) { *out = 1; }
