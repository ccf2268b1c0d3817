// Launches `work` of namesakes.cu from two libraries, each of which is loaded only by its first launch.
// The first runs 10 + 5 times and the second 30 times. `early` asks for both kernels before any launch.
#include <cuda.h>

#include <string>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  float* out;
  cudaMalloc(&out, 256 * sizeof(float));
  void* arguments[] = {&out};

  CUkernel kernels[2] = {};
  auto kernel = [&](int i) {
    CUlibrary library;
    if (!kernels[i] && !cuLibraryLoadFromFile(&library, argv[1 + i], nullptr, nullptr, 0, nullptr, nullptr, 0))
      cuLibraryGetKernel(&kernels[i], library, "work");
    return reinterpret_cast<CUfunction>(kernels[i]);
  };
  auto launch = [&](int i, int times) {
    while (times--) cuLaunchKernel(kernel(i), 1024, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr);
  };
  if (std::string(argv[3]) == "early") kernel(1);
  launch(0, 10);
  launch(1, 30);
  launch(0, 5);
  return cudaDeviceSynchronize() != cudaSuccess;
}
