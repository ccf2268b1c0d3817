// A CUPTI for the fake driver. A launch takes 1 µs and gets 10 samples for each of its blocks.
// As with the real one, records wait for a flush, and the last samples arrive only when sampling is disabled.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fake.h"

enum { NO_MORE_RECORDS = 12, DENIED = 35, MULTIPLE_SUBSCRIBERS = 39, KERNEL_RECORD = 10, MOST = 4096 };

typedef struct {
  uint32_t kind, unused[3];
  uint64_t start, end, completed;
  uint32_t device, context, stream, grid[3], block[3], shared[2], local[2], correlation;
  int64_t grid_id;
  const char* name;
  uint64_t unused_too[4], graph_node, rest[8];
} KernelRecord;

typedef struct {
  size_t size;
  uint64_t crc, offset;
  uint32_t function_index, padding;
  const char* name;
  size_t reason_count;
  struct { uint32_t reason, samples; }* reasons;
  uint32_t correlation;
} SampledInstruction;

typedef struct {
  size_t size, capacity;
  uint64_t total, dropped;
  size_t count, remaining;
  uint64_t range;
  SampledInstruction* instructions;
} SampleBuffer;

typedef struct { uint32_t kind, status; uint64_t value[3]; } Attribute;

// The parameters of every sampling call begin alike.
typedef struct {
  size_t size;
  void* reserved;
  Context* context;
  union { size_t count; size_t* count_out; SampleBuffer* buffer; };
  union { Attribute* attributes; uint32_t* indexes; };
  char** names;
} Sampling;

static struct Sampler {
  int is_on;
  SampleBuffer* last_buffer;
  struct { const Function* function; uint32_t samples; } held[MOST];
  size_t count;
} samplers[2];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*subscriber)(void*, int, int, const void*);
static char is_enabled[4][1024];
static void (*want_buffer)(char**, size_t*, size_t*);
static void (*return_buffer)(void*, uint32_t, char*, size_t, size_t);
static KernelRecord records[MOST];
static size_t record_count;
static uint64_t now = 1000;

static uint64_t crc_of(const char* cubin, size_t size) {
  uint32_t crc = 0;
  while (size--) crc = crc * 31 + *cubin++;
  return crc;
}

static void on_callback(int domain, int id, const void* data) {
  if (is_enabled[domain][id]) subscriber(NULL, domain, id, data);
}

static void on_execution(Context* context, const Function* function, unsigned blocks, uint32_t correlation, uint64_t node) {
  pthread_mutex_lock(&mutex);
  records[record_count++] = (KernelRecord){
      .kind = KERNEL_RECORD, .start = now, .end = now + 1000 * blocks, .device = context->device, .grid = {blocks, 1, 1},
      .block = {128, 1, 1}, .correlation = correlation, .name = function->name, .graph_node = node};
  now += 1000 * blocks;
  struct Sampler* sampler = &samplers[context->device];
  if (sampler->is_on) {
    sampler->held[sampler->count].function = function;
    sampler->held[sampler->count++].samples = 10 * blocks;
  }
  pthread_mutex_unlock(&mutex);
}

int cuptiGetVersion(uint32_t* version) { return *version = 22, 0; }
int cuptiComputeCapabilitySupported(int major, int minor, int* support) { return *support = 10 * major + minor >= OLDEST_SM, 0; }
int cuptiGetTimestamp(uint64_t* timestamp) { return *timestamp = now, 0; }
int cuptiGetDeviceId(Context* context, uint32_t* device) { return *device = context->device, 0; }
int cuptiGetGraphNodeId(void* node, uint64_t* id) { return *id = (size_t)node, 0; }
int cuptiGetCubinCrc(size_t* parameters) { return parameters[3] = crc_of((char*)parameters[2], parameters[1]), 0; }
int cuptiEnableCallback(int is_on, void* handle, int domain, int id) { return is_enabled[domain][id] = is_on, 0; }
int cuptiActivitySetAttribute(void) { return 0; }
int cuptiActivityEnable(void) { return 0; }
int cuptiActivityGetNumDroppedRecords(void* context, uint32_t stream, size_t* dropped) { return *dropped = 0; }
int cuptiActivityRegisterCallbacks(void* want, void* give) { return want_buffer = want, return_buffer = give, 0; }

#ifdef NEWER_RELEASE
int cuptiOnlyInNewerRelease(void) { return 0; }
#endif

int cuptiSubscribe(void** handle, void* callback, void* data) {
  if (fake_tool.on_callback) return MULTIPLE_SUBSCRIBERS;
  subscriber = callback;
  fake_tool = (Tool){on_callback, on_execution};
  return 0;
}

int cuptiActivityFlushAll(uint32_t flags) {
  char* buffer;
  size_t size, most;
  want_buffer(&buffer, &size, &most);
  pthread_mutex_lock(&mutex);
  size_t filled = record_count * sizeof *records;
  memcpy(buffer, records, filled);
  record_count = 0;
  pthread_mutex_unlock(&mutex);
  return return_buffer(NULL, 0, buffer, size, filled), 0;
}

int cuptiActivityGetNextRecord(char* buffer, size_t filled, char** record) {
  *record = *record ? *record + sizeof *records : buffer;
  return *record < buffer + filled ? 0 : NO_MORE_RECORDS;
}

// Delivers the samples of all launches but the last `kept`.
static int deliver(struct Sampler* sampler, SampleBuffer* buffer, size_t kept) {
  pthread_mutex_lock(&mutex);
  while (sampler->count > kept) {
    const Function* function = sampler->held[--sampler->count].function;
    SampledInstruction* instruction = &buffer->instructions[buffer->count++];
    instruction->crc = crc_of(function->module->cubin, function->module->size);
    instruction->offset = 16;
    instruction->name = function->name;
    instruction->reason_count = 1;
    instruction->reasons->reason = 7;
    buffer->total += instruction->reasons->samples = sampler->held[sampler->count].samples;
  }
  pthread_mutex_unlock(&mutex);
  return 0;
}

#define SAMPLER(call) (&samplers[call->context->device])
int cuptiPCSamplingEnable(Sampling* call) { return getenv("FAKE_DENIED") ? DENIED : 0; }
int cuptiPCSamplingDisable(Sampling* call) { return deliver(SAMPLER(call), SAMPLER(call)->last_buffer, 0); }
int cuptiPCSamplingGetData(Sampling* call) { return deliver(SAMPLER(call), call->buffer, 1); }
int cuptiPCSamplingStart(Sampling* call) { return SAMPLER(call)->is_on = 1, 0; }
int cuptiPCSamplingStop(Sampling* call) { return SAMPLER(call)->is_on = 0; }
int cuptiPCSamplingGetNumStallReasons(Sampling* call) { return *call->count_out = 1, 0; }

int cuptiPCSamplingGetStallReasons(Sampling* call) {
  strcpy(call->names[0], "smsp__pcsamp_warps_issue_stalled_wait");
  return call->indexes[0] = 7, 0;
}

int cuptiPCSamplingSetConfigurationAttribute(Sampling* call) {
  enum { ON_DEMAND = 6, LAST_BUFFER = 8 };
  for (Attribute* attribute = call->attributes; attribute < call->attributes + call->count; ++attribute) {
    if (attribute->kind == ON_DEMAND) SAMPLER(call)->is_on = !(uint32_t)attribute->value[0];
    if (attribute->kind == LAST_BUFFER) SAMPLER(call)->last_buffer = (SampleBuffer*)attribute->value[0];
  }
  return 0;
}
