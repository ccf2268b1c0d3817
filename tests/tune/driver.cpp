// A libcuda.so.1 with memory, for the fake CUPTI. Its kernels are host functions, and end as they are launched.
// By its events a kernel takes 100 µs, and 10 µs more for each CALL instruction in its cubin's code.
#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace fake {
#include "../fake_cuda/fake.h"
}
extern "C" { fake::Tool fake_tool; }

// The replay's own kernels, run as one thread.
namespace tools {
struct { unsigned x; } blockIdx = {0}, threadIdx = {0}, blockDim = {1}, gridDim = {1};
template <class T> void atomicMax(T* to, T value) { *to = std::max(*to, value); }
template <class T> void atomicAdd(T* to, T value) { *to += value; }
long long clock64() { static long long now; return now += 1 << 20; }
#define __device__
#define __global__
#include "../../crates/sasslens-inject/src/replay/tools.cu"
}  // namespace tools

struct CUctx_st : fake::Context {};
struct CUmod_st : fake::Module {
  std::string image;
  std::map<std::string, std::vector<char>> variables;
  std::map<std::string, int> calls;
  template <class T> T& variable(const char* name) { return *(T*)variables.at(name).data(); }
};
struct CUfunc_st : fake::Function { int attributes[32]; };
struct CUevent_st { double microseconds; };

struct Allocation { size_t size; CUmemorytype type; bool is_managed; int device; };
static const size_t DEVICE_BYTES = 64 << 20;

static std::recursive_mutex mutex;
static std::map<CUdeviceptr, Allocation> allocations;
static CUctx_st contexts[2] = {{{0}}, {{1}}};
static thread_local CUcontext current;
static bool is_capturing, is_hung;
static CUresult fault;
static volatile unsigned* awaited;
static double clock_microseconds;
static uint32_t correlation;
static std::vector<std::function<void()>> graph;

static void announce(int id, void* descriptor) {
  fake::ResourceData data = {current, nullptr, descriptor};
  if (fake_tool.on_callback) fake_tool.on_callback(fake::RESOURCE_DOMAIN, id, &data);
}

// Reports a call's entry, and its exit at the end of the scope. The driver is locked in between.
struct Call {
  int id, result = 0;
  fake::CallData data;
  Call(int id, const void* parameters, const char* symbol = nullptr)
      : id(id), data{0, "", parameters, &result, symbol, current, 0, nullptr, __sync_add_and_fetch(&correlation, 1)} {
    report(), mutex.lock();
  }
  ~Call() { mutex.unlock(), data.is_exit = 1, report(); }
  void report() { if (fake_tool.on_callback) fake_tool.on_callback(fake::DRIVER_DOMAIN, id, &data); }
};
template <class... T> std::vector<size_t> words(T... parameters) { return {(size_t)parameters...}; }
#define CALL(id, ...) auto parameters = words(__VA_ARGS__); Call call(id, parameters.data())

static size_t free_bytes() {
  size_t left = DEVICE_BYTES;
  for (auto& [address, each] : allocations) left -= each.type == CU_MEMORYTYPE_DEVICE ? each.size : 0;
  return left;
}

static CUresult allocate(Call& call, void* address, size_t size, CUmemorytype type, bool is_managed = false) {
  if (type == CU_MEMORYTYPE_DEVICE && size > free_bytes()) return CUresult(call.result = CUDA_ERROR_OUT_OF_MEMORY);
  allocations[*(CUdeviceptr*)address = (CUdeviceptr)calloc(size, 1)] = {size, type, is_managed, current->device};
  return CUDA_SUCCESS;
}

static const std::pair<const CUdeviceptr, Allocation>* allocation_at(CUdeviceptr address) {
  std::lock_guard lock(mutex);
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  --after;
  return address < after->first + after->second.size ? &*after : nullptr;
}

static void read_cubin(CUmodule module, const char* elf) {
  auto* header = (const Elf64_Ehdr*)elf;
  auto* sections = (const Elf64_Shdr*)(elf + header->e_shoff);
  module->image.assign(elf, std::max(header->e_shoff + header->e_shnum * sizeof *sections, header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr)));
  for (auto* section = sections; section < sections + header->e_shnum; ++section) {
    const std::string name = elf + sections[header->e_shstrndx].sh_offset + section->sh_name;
    const char *start = elf + section->sh_offset, *end = start + section->sh_size;
    if (name.rfind(".text.", 0) == 0) {
      for (auto* word = start; word < end; word += 16) module->calls[name.substr(6)] += (*(uint16_t*)word & 0xfff) == 0x944;
    } else if (section->sh_type == SHT_SYMTAB) {
      for (auto* symbol = (const Elf64_Sym*)start; symbol < (const Elf64_Sym*)end; ++symbol) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size == 0) continue;
        module->variables[elf + sections[section->sh_link].sh_offset + symbol->st_name].resize(symbol->st_size);
      }
    }
  }
  if (module->variables.count("first_letter")) module->variable<char*>("first_letter") = &module->variable<char>("letters");
}

static std::vector<size_t> parameter_sizes(const std::string& name) {
  if (name == "step_with_printf") return {8, 4, 4};
  for (auto* other : {"step_with_atomics", "step_after_host", "step_with_surface", "step_with_malloc"}) {
    if (name == other) return {8, 4, 8};
  }
  return {8, 4};
}

static void run_tool(const std::string& name, void** arguments) {
  using tools::u8;
  auto word = [&](int i) { return *(tools::u64*)arguments[i]; };
  if (name == "sasslens_compare") tools::sasslens_compare((u8*)word(0), (u8*)word(1), word(2), (tools::Difference*)word(3));
  if (name == "sasslens_copy_where_unlike") tools::sasslens_copy_where_unlike((u8*)word(0), (u8*)word(1), (u8*)word(2), word(3));
  if (name == "sasslens_find_pointers") tools::sasslens_find_pointers((u8*)word(0), word(1), (tools::Span*)word(2), word(3));
}

// Stands in for the kernels of kernels.cu.
static void run_step(CUfunction kernel, double* x, int n, size_t third) {
  auto* module = (CUmodule)kernel->module;
  const std::string name = kernel->name;
  auto has = [&](const char* variable) { return module->variables.count(variable) > 0; };
  if (name == "step_behind_pointer") x = *(double**)x;
  for (int i = 0; i < n; ++i) x[i] += x[n + i] / x[i];
  if (name == "step_with_variables") {
    x[0] += ++module->variable<int>("launches") + (module->variable<double>("managed_sum") += module->variable<double>("scale"));
  }
  if (name == "step_through_variable") x[0] += ++module->variable<char*>("first_letter")[2];
  if (name == "step_with_atomics") ((unsigned*)third)[1] = rand();
  if (name == "step_with_printf" && third) {
    if (has("sasslens_would_print")) module->variable<int>("sasslens_would_print") = 1;
    else puts("from the GPU");
  }
  if (has("built_to_be_wrong")) x[4 * n - 1] += 1;
  if (has("built_to_fault")) fault = CUDA_ERROR_LAUNCH_FAILED;
  is_hung |= has("built_to_hang");
  clock_microseconds += (100 + 10 * module->calls[name]) * (1 + 0.01 * rand() / RAND_MAX);
}

static CUresult launch(Call& call, CUfunction kernel, unsigned blocks, unsigned shared_bytes, void** arguments, void** extra) {
  if (strncmp(kernel->name, "sasslens_", 9) == 0) return run_tool(kernel->name, arguments), fault;
  if (shared_bytes > 48 << 10 && (int)shared_bytes > kernel->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]) return CUDA_ERROR_INVALID_VALUE;
  size_t values[3] = {};
  const auto sizes = parameter_sizes(kernel->name);
  for (size_t i = 0; i < sizes.size(); ++i) memcpy(&values[i], arguments ? arguments[i] : (char*)extra[1] + 8 * i, sizes[i]);
  const size_t node = is_capturing ? graph.size() + 1 : 0;
  auto run = [=, correlation = call.data.correlation] {
    run_step(kernel, (double*)values[0], values[1], values[2]);
    if (fake_tool.on_execution) fake_tool.on_execution(current, kernel, blocks, correlation, node);
  };
  if (is_capturing) {
    graph.push_back(run);
    const void* graph_data[7] = {nullptr, nullptr, (void*)node};
    announce(fake::NODE_CREATED, graph_data);
  } else {
    run();
  }
  return CUDA_SUCCESS;
}

#define OK CUDA_SUCCESS

CUresult cuInit(unsigned) {
  if (const char* path = getenv("CUDA_INJECTION64_PATH")) ((int (*)())dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return OK;
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  return *name = "CUDA_ERROR_LAUNCH_FAILED", error == CUDA_ERROR_LAUNCH_FAILED ? OK : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDriverGetVersion(int* version) { return *version = 13000, OK; }
CUresult cuDeviceGetCount(int* count) { return *count = 2, OK; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, OK; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { return snprintf(name, size, "Fake GPU"), OK; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : attribute == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, OK;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return current = *context = &contexts[device], announce(fake::CONTEXT_CREATED, nullptr), OK;
}
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, OK; }
CUresult cuCtxGetDevice(CUdevice* device) { return *device = current->device, OK; }
CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) { return OK; }
CUresult cuCtxSynchronize() {
  if (is_capturing) abort();
  while (awaited && !*awaited) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return fault;
}
CUresult cuStreamCreate(CUstream* stream, unsigned) { return *stream = (CUstream)16, OK; }
CUresult cuStreamDestroy(CUstream) { return OK; }
CUresult cuStreamSynchronize(CUstream) { return fault; }
CUresult cuStreamWaitValue32(CUstream, CUdeviceptr address, cuuint32_t, unsigned) { return awaited = (unsigned*)address, OK; }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) { return *status = CUstreamCaptureStatus(is_capturing), OK; }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) { CALL(539); return is_capturing = true, OK; }
CUresult cuStreamEndCapture(CUstream, CUgraph*) { CALL(497); return is_capturing = false, OK; }
CUresult cuGraphInstantiate(CUgraphExec*, CUgraph, unsigned long long) { return OK; }
CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  CALL(fake::GRAPH_LAUNCH_CALL);
  for (auto& node : graph) node();
  return OK;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return *event = new CUevent_st, OK; }
CUresult cuEventDestroy(CUevent event) { return delete event, OK; }
CUresult cuEventRecord(CUevent event, CUstream) { return event->microseconds = clock_microseconds += 2, OK; }
CUresult cuEventQuery(CUevent) { return is_hung ? CUDA_ERROR_NOT_READY : fault; }
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return *milliseconds = (stop->microseconds - start->microseconds) / 1000, OK;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) { CALL(243, address, size); return allocate(call, address, size, CU_MEMORYTYPE_DEVICE); }
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream) { CALL(598, address, size); return allocate(call, address, size, CU_MEMORYTYPE_DEVICE); }
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned) { CALL(371, address, size); return allocate(call, address, size, CU_MEMORYTYPE_DEVICE, true); }
CUresult cuMemHostAlloc(void** address, size_t size, unsigned) { CALL(39, address, size); return allocate(call, address, size, CU_MEMORYTYPE_HOST); }
CUresult cuMemHostRegister(void* address, size_t size, unsigned) { CALL(379, address, size); return allocations[(CUdeviceptr)address] = {size, CU_MEMORYTYPE_HOST}, OK; }
CUresult cuMemFree(CUdeviceptr address) { CALL(245, address); return allocations.erase(address), free((void*)address), OK; }
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t, const CUmemAllocationProp*, unsigned long long) { return *handle = 1, OK; }
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t, CUdeviceptr, unsigned long long) { return *address = (CUdeviceptr)calloc(size, 1), OK; }
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long) {
  CALL(551, address, size, offset, handle);
  return allocations[address] = {size, CU_MEMORYTYPE_DEVICE}, OK;
}
CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc*, size_t) { return OK; }
CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) { CALL(328, handle, address); return OK; }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return *free = free_bytes(), *total = DEVICE_BYTES, OK; }

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  auto* found = allocation_at(address);
  return found ? (*start = found->first, *size = found->second.size, OK) : CUDA_ERROR_NOT_FOUND;
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  auto* found = allocation_at(address);
  if (!found) return CUDA_ERROR_INVALID_VALUE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return *(CUdeviceptr*)value = address, OK;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return *(int*)value = found->second.type, OK;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return *(int*)value = found->second.is_managed, OK;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return *(int*)value = found->second.device, OK;
    default: return *(int*)value = 1, OK;
  }
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) { CALL(305); return memcpy((void*)to, (void*)from, size), fault; }
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream) { return cuMemcpy(to, from, size); }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream) { return cuMemcpy((CUdeviceptr)to, from, size); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream) { return cuMemcpy(to, (CUdeviceptr)from, size); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  static uint32_t loads;
  CALL(fake::LOAD_DATA_CALL, module, image);
  *module = new CUmod_st();
  if (memcmp(image, ELFMAG, SELFMAG) != 0) return OK;
  read_cubin(*module, (const char*)image);
  *(fake::Module*)*module = {++loads, (*module)->image.size(), (*module)->image.data()};
  return announce(fake::MODULE_LOADED, *module), OK;
}
CUresult cuModuleUnload(CUmodule module) { return announce(fake::MODULE_UNLOADING, module), OK; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  CALL(fake::GET_FUNCTION_CALL, function, module, name);
  return *function = new CUfunc_st{{module, strdup(name)}}, OK;
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  CALL(241, address, size, module, name);
  auto found = module->variables.find(name);
  if (found == module->variables.end()) return CUresult(call.result = CUDA_ERROR_NOT_FOUND);
  return *address = (CUdeviceptr)found->second.data(), *size = found->second.size(), OK;
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) { return *module = (CUmodule)function->module, OK; }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) { return *value = function->attributes[attribute], OK; }
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) { return function->attributes[attribute] = value, OK; }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  const auto sizes = parameter_sizes(function->name);
  return index < sizes.size() ? (*offset = 8 * index, *size = sizes[index], OK) : CUDA_ERROR_INVALID_VALUE;
}

struct LaunchParameters { CUfunction kernel; unsigned shape[7]; CUstream stream; void **arguments, **extra; };

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                        unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  const LaunchParameters parameters = {kernel, {blocks, 1, 1, threads, 1, 1, shared_bytes}, stream, arguments, extra};
  Call call(fake::LAUNCH_CALL, &parameters, kernel->name);
  return launch(call, kernel, blocks, shared_bytes, arguments, extra);
}
CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                                   unsigned shared_bytes, CUstream stream, void** arguments) {
  const LaunchParameters parameters = {kernel, {blocks, 1, 1, threads, 1, 1, shared_bytes}, stream, arguments};
  Call call(477, &parameters, kernel->name);
  return launch(call, kernel, blocks, shared_bytes, arguments, nullptr);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments, void** extra) {
  const auto parameters = words(config, kernel, arguments, extra);
  Call call(652, parameters.data(), kernel->name);
  return launch(call, kernel, config->gridDimX, config->sharedMemBytes, arguments, extra);
}
