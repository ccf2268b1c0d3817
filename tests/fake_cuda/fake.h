// What the fake driver, the fake CUPTI and the test program share. Layouts and numbers are those of NVIDIA's ABI.
#include <stddef.h>
#include <stdint.h>

enum { DRIVER_DOMAIN = 1, RESOURCE_DOMAIN = 3 };
enum { CONTEXT_CREATED = 1, CONTEXT_ENDING = 2, MODULE_LOADED = 6, MODULE_UNLOADING = 7, NODE_CREATED = 13 };
enum { LOAD_DATA_CALL = 19, GET_FUNCTION_CALL = 23, LAUNCH_CALL = 307, GRAPH_LAUNCH_CALL = 514 };

typedef struct {
  int device;
  int is_blocked;  // It runs a kernel that ends only once another has been launched.
} Context;

typedef struct {
  uint32_t id;
  size_t size;
  const char* cubin;
} Module;

typedef struct {
  Module* module;
  const char* name;
} Function;

typedef struct {
  int is_exit;
  const char* function_name;
  const void* parameters;
  int* result;
  const char* symbol;
  Context* context;
  uint32_t context_id;
  uint64_t* correlation_data;
  uint32_t correlation;
} CallData;

typedef struct {
  Context* context;
  void* stream;
  void* descriptor;
} ResourceData;

// The one CUPTI that has attached to the driver.
typedef struct {
  void (*on_callback)(int domain, int id, const void* data);
  void (*on_execution)(Context*, const Function*, unsigned blocks, uint32_t correlation, uint64_t graph_node);
} Tool;
extern Tool fake_tool;

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(Context** context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxSetCurrent(Context* context);
int cuModuleGetFunction(Function** function, Module* module, const char* name);
int cuModuleUnload(Module* module);

// Shorter forms of the driver's calls, with the same callbacks.
Module* fake_load(const char* cubin, size_t size, int is_announced);
void fake_launch(Function* function, unsigned blocks);
void fake_begin_capture(void);
void fake_end_capture(void);
void fake_launch_graph(void);
