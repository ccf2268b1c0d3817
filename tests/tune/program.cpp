// program CASE CUBIN...: launches one kernel of kernels.cu ten times, in the way that the case names.
// It prints a checksum and its input, and exits with 7. It runs on a GPU and on driver.cpp alike.
#include <cuda.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>

#define CHECK(call) \
  if (CUresult error = call) fprintf(stderr, "%s gave %d\n", #call, error), exit(1)

static std::string chosen;
static int n = 1 << 14;
static const size_t bytes = 4 * n * sizeof(double);
static CUcontext context;
static CUstream stream;

static bool is(const char* name) { return chosen == name; }

static CUmodule load(const char* path) {
  std::stringstream cubin;
  cubin << std::ifstream(path).rdbuf();
  CUmodule module;
  CHECK(cuModuleLoadData(&module, cubin.str().data()));
  return module;
}

static CUdeviceptr pinned(size_t size) {
  void* memory;
  CHECK(cuMemHostAlloc(&memory, size, CU_MEMHOSTALLOC_DEVICEMAP));
  return (CUdeviceptr)memset(memory, 0, size);
}

static CUdeviceptr on_device(size_t size) {
  CUdeviceptr address;
  CHECK(cuMemAlloc(&address, size));
  return address;
}

static CUdeviceptr mapped() {
  const size_t page = 2 << 20;
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr address;
  CHECK(cuMemCreate(&handle, page, &properties, 0));
  CHECK(cuMemAddressReserve(&address, 4 * page, 0, 0, 0));
  CHECK(cuMemMap(address, page, 0, handle, 0));
  CHECK(cuMemSetAccess(address, page, &access, 1));
  return address;
}

static CUdeviceptr allocate() {
  CUdeviceptr x;
  if (is("managed")) {
    CHECK(cuMemAllocManaged(&x, bytes, CU_MEM_ATTACH_GLOBAL));
  } else if (is("pooled")) {
    CHECK(cuMemAllocAsync(&x, bytes, stream));
    CHECK(cuStreamSynchronize(stream));
  } else if (is("registered") || is("pageable")) {
    x = (CUdeviceptr)aligned_alloc(4096, bytes);
    if (is("registered")) CHECK(cuMemHostRegister((void*)x, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
  } else if (is("pinned") || is("behind_pointer") || is("writing_thread")) {
    x = pinned(bytes + 8);
  } else if (is("peer")) {
    CUcontext peer;
    CHECK(cuDevicePrimaryCtxRetain(&peer, 1));
    CHECK(cuCtxSetCurrent(peer));
    x = on_device(bytes);
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuCtxEnablePeerAccess(peer, 0));
  } else {
    x = is("mapped") ? mapped() : on_device(bytes);
  }
  return x;
}

static void launch(CUfunction kernel, CUdeviceptr x, CUdeviceptr third, CUstream stream) {
  void* arguments[] = {&x, &n, &third};
  const unsigned blocks = n / 128;
  if (is("cooperative")) {
    CHECK(cuLaunchCooperativeKernel(kernel, blocks, 1, 1, 128, 1, 1, 0, stream, arguments));
  } else if (is("cluster")) {
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {2, 1, 1};
    CUlaunchConfig config = {blocks, 1, 1, 128, 1, 1, 64 << 10, stream, &cluster, 1};
    CHECK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64 << 10));
    CHECK(cuLaunchKernelEx(&config, kernel, arguments, nullptr));
  } else if (is("packed")) {
    struct { CUdeviceptr x; int n; } packed = {x, n};
    size_t size = 12;
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CHECK(cuLaunchKernel(kernel, blocks, 1, 1, 128, 1, 1, 0, stream, nullptr, extra));
  } else {
    CHECK(cuLaunchKernel(kernel, blocks, 1, 1, 128, 1, 1, 0, stream, arguments, nullptr));
  }
}

static const char* kernel_name() {
  if (is("behind_pointer") || is("ipc_behind_pointer")) return "step_behind_pointer";
  if (is("variables")) return "step_with_variables";
  if (is("variable_pointer")) return "step_through_variable";
  if (is("atomics")) return "step_with_atomics";
  if (is("printf") || is("silent_printf")) return "step_with_printf";
  if (is("polling")) return "step_after_host";
  if (is("surface")) return "step_with_surface";
  if (is("indirect_call")) return "step_with_indirect_call";
  return is("malloc") ? "step_with_malloc" : "step";
}

static CUfunction function_of(CUmodule module) {
  CUfunction kernel;
  CHECK(cuModuleGetFunction(&kernel, module, kernel_name()));
  return kernel;
}

static CUdeviceptr filled(CUdeviceptr x) {
  std::vector<double> values(4 * n);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1 + i % 97;
  CHECK(cuMemcpy(x, (CUdeviceptr)values.data(), bytes));
  CHECK(cuCtxSynchronize());
  return x;
}

static void print_checksum(CUdeviceptr x) {
  std::vector<unsigned long long> words(4 * n);
  CHECK(cuCtxSynchronize());
  CHECK(cuMemcpy((CUdeviceptr)words.data(), x, bytes));
  unsigned long long checksum = 0;
  for (auto word : words) checksum = checksum * 31 + word;
  printf("checksum %016llx\n", checksum);
}

int main(int count, char** words) {
  chosen = words[1];
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  const CUmodule module = load(words[2]);
  const CUfunction kernel = function_of(module);
  const CUdeviceptr x = filled(allocate());
  CUdeviceptr first = x, third = is("printf");

  CUipcMemHandle handle;
  if (is("ipc") || is("ipc_behind_pointer")) CHECK(cuIpcGetMemHandle(&handle, x));
  if (is("ipc_elsewhere")) CHECK(cuIpcGetMemHandle(&handle, on_device(2 << 20)));
  if (is("behind_pointer") || is("ipc_behind_pointer")) CHECK(cuMemcpy(first = on_device(8), (CUdeviceptr)&x, 8));
  if (is("atomics")) third = filled(on_device(bytes));
  if (is("polling") || is("blocked")) third = pinned(4);
  if (is("variables")) {
    const double value = 0.25;
    CUdeviceptr scale;
    size_t size;
    CHECK(cuModuleGetGlobal(&scale, &size, module, "scale"));
    CHECK(cuMemcpy(scale, (CUdeviceptr)&value, size));
  }
  if (is("full")) {
    size_t free, total;
    CHECK(cuMemGetInfo(&free, &total));
    on_device(free / 10 * 6);
  }
  CHECK(cuCtxSynchronize());

  // As an autotuner does: each other cubin's kernel runs for longer than the one that is kept, but earlier.
  for (int other = 3; other < count; ++other) {
    const CUfunction namesake = function_of(load(words[other]));
    for (int i = 0; i < 30; ++i) launch(namesake, first, third, stream);
  }

  // Another thread counts in pinned memory, or launches on memory of its own.
  std::atomic<bool> is_done(false);
  std::thread thread([&] {
    CHECK(cuCtxSetCurrent(context));
    if (is("launching_thread")) {
      CUstream own;
      CHECK(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING));
      const CUdeviceptr y = filled(on_device(bytes));
      for (int i = 0; i < 200; ++i) launch(kernel, y, 0, own);
      print_checksum(y);
    } else if (is("writing_thread") || is("thread_writing_elsewhere")) {
      volatile auto* counter = (unsigned long long*)(is("writing_thread") ? x + bytes : pinned(8));
      unsigned long long own_count = 0;
      while (!is_done) *counter = *counter + 1, ++own_count;
      printf("lost writes: %llu\n", own_count - *counter);
    }
  });
  if (is("writing_thread") || is("thread_writing_elsewhere")) std::this_thread::sleep_for(std::chrono::milliseconds(100));

  if (is("blocked")) CHECK(cuStreamWaitValue32(stream, third, 1, CU_STREAM_WAIT_VALUE_EQ));
  if (is("graph")) CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < (is("polling") ? 1 : 10); ++i) launch(kernel, first, third, stream);
  if (is("polling") || is("blocked")) *(volatile unsigned*)third = 1;
  if (is("graph")) {
    CUgraph graph;
    CUgraphExec executable;
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&executable, graph, 0));
    CHECK(cuGraphLaunch(executable, stream));
  }
  is_done = true;
  thread.join();
  print_checksum(x);
  for (std::string line; getline(std::cin, line);) printf("read %s\n", line.c_str());
  return 7;
}
