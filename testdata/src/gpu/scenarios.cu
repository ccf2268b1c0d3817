// Programs that are awkward to record, one for each value of the first argument.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int kBlocks = 1024, kThreads = 256;

__device__ __forceinline__ void churn(float* out, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i;
  for (int r = 0; r < rounds; ++r) x = __sinf(x) + 1.0f;
  out[i] = x;
}

// The same code under similar names.
__global__ void twin(float* out, int rounds) { churn(out, rounds); }
__global__ void twin_2(float* out, int rounds) { churn(out, rounds); }
__global__ void tiny() {}
__global__ void trap() { __trap(); }

// Like the two ends of a collective: the first ends only once the second has run.
__global__ void receive(volatile float* flag) {
  while (*flag == 0) {
  }
}
__global__ void send(volatile float* flag, float value) { *flag = value; }

// Thousands of instructions, which make a profiler's report large.
__global__ void lengthy(float* out) {
  float x = out[threadIdx.x];
#pragma unroll
  for (int r = 0; r < 1500; ++r) x = __sinf(x) + r;
  out[threadIdx.x] = x;
}

// Launch i has i + 1 blocks more than the rest, so a recording shows which launches it holds.
void numbered(float* out) {
  for (int i = 0; i < 1000; ++i) {
    twin<<<kBlocks + i + 1, kThreads>>>(out, 2000);
    twin_2<<<kBlocks + i + 1, kThreads>>>(out, 2000);
  }
}

void twins(float* out) {
  for (int i = 0; i < 30; ++i) twin<<<kBlocks, kThreads>>>(out, 8000);
  for (int i = 0; i < 10; ++i) twin_2<<<kBlocks, kThreads, 1024>>>(out, 8000);
}

void graph(float* out) {
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  twin<<<kBlocks, kThreads, 0, stream>>>(out, 8000);
  twin<<<kBlocks, kThreads, 0, stream>>>(out, 8000);
  twin_2<<<kBlocks, kThreads, 0, stream>>>(out, 8000);
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiate(&runnable, captured);
  for (int i = 0; i < 100; ++i) cudaGraphLaunch(runnable, stream);
}

void handshake(float* flag) {
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  send<<<1, 1, 0, first>>>(flag, 0);
  receive<<<1, 1, 0, first>>>(flag);
  send<<<1, 1, 0, second>>>(flag, 1);
}

// Keeps the GPU's queue full for a while.
void keep_busy(float* out, double seconds) {
  auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < end) twin<<<kBlocks, kThreads>>>(out, 8000);
}

// `twin` is queued behind earlier work, while `twin_2` always finds the GPU idle.
void queued(float* out) {
  for (int i = 0; i < 50; ++i) twin<<<kBlocks, kThreads>>>(out, 8000);
  for (int i = 0; i < 50; ++i) {
    cudaDeviceSynchronize();
    twin_2<<<kBlocks, kThreads>>>(out, 8000);
  }
}

void tiny_launches() {
  tiny<<<1, 1>>>();
  cudaDeviceSynchronize();
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 200000; ++i) tiny<<<1, 1>>>();
  cudaDeviceSynchronize();
  std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  printf("200000 launches, %.2f ms\n", taken.count());
}

void print_resident_memory() {
  long total = 0, resident = 0;
  FILE* status = fopen("/proc/self/statm", "r");
  if (status && fscanf(status, "%ld %ld", &total, &resident) == 2) printf("%ld kB\n", resident * getpagesize() / 1024);
  if (status) fclose(status);
}

float* allocate() {
  float* out = nullptr;
  cudaMalloc(&out, 2 * kBlocks * kThreads * sizeof(float));
  return out;
}

int main(int argc, char** argv) {
  std::string scenario = argc > 1 ? argv[1] : "";
  float* out = allocate();
  if (scenario == "twins") {
    twins(out);
  } else if (scenario == "numbered") {
    numbered(out);
  } else if (scenario == "graph") {
    graph(out);
  } else if (scenario == "handshake") {
    handshake(out);
  } else if (scenario == "twins_then_graph") {
    twins(out);
    graph(out);
  } else if (scenario == "queued") {
    queued(out);
  } else if (scenario == "tiny") {
    tiny_launches();
  } else if (scenario == "busy") {
    keep_busy(out, 2);
  } else if (scenario == "long") {
    for (int part = 0; part < 4; ++part) {
      keep_busy(out, 2.5);
      print_resident_memory();
    }
  } else if (scenario == "lengthy") {
    for (int i = 0; i < 1000; ++i) lengthy<<<kBlocks, kThreads>>>(out);
  } else if (scenario == "reset") {
    twins(out);
    cudaDeviceSynchronize();
    cudaDeviceReset();
    twins(allocate());
  } else if (scenario == "trap") {
    twins(out);
    trap<<<1, 1>>>();
  } else if (scenario == "killed") {
    keep_busy(out, 1.5);
    raise(SIGKILL);
  } else if (scenario != "idle") {
    fprintf(stderr, "unknown scenario `%s`\n", scenario.c_str());
    return 2;
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
