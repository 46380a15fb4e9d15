// The little of Vulkan's interface that the self-test uses, so that it builds where there are no headers.
// Fields that it leaves at zero or never reads are lumped together.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Handle;

// Each of these is the first field of the structure of that name.
enum {
  APPLICATION = 0, INSTANCE = 1, QUEUE = 2, DEVICE = 3, SUBMISSION = 4, ALLOCATION = 5, BUFFER = 12, SHADER = 16,
  STAGE = 18, PIPELINE = 29, PIPELINE_LAYOUT = 30, SET_LAYOUT = 32, SET_POOL = 33, SETS = 34, SET_WRITE = 35,
  COMMAND_POOL = 39, COMMAND_BUFFERS = 40, RECORDING = 42, BARRIER = 46,
  PROPERTIES = 1000059001, DRIVER_PROPERTIES = 1000196000, PCI_PROPERTIES = 1000212000,
};

enum {
  VERSION_1_1 = 1 << 22 | 1 << 12, CPU_TYPE = 4, COMPUTE_QUEUE = 2, HOST_COHERENT_MEMORY = 6,
  STORAGE_USAGE = 0x20, STORAGE_DESCRIPTOR = 7, COMPUTE_SHADER = 0x20, COMPUTE_BINDING = 1,
  COMPUTE_STAGE = 0x800, HOST_STAGE = 0x4000, SHADER_WRITE = 0x40, HOST_READ = 0x2000,
};

#define HEAD uint32_t type; void *next

typedef struct { HEAD; char *name; uint32_t version; char *engine; uint32_t engine_version, api; } Application;
typedef struct { HEAD; uint32_t flags; Application *application; void *layers_and_extensions[4]; } Instance;
typedef struct { HEAD; uint32_t flags, family, count; float *priorities; } Queue;
typedef struct { HEAD; uint32_t flags, count; Queue *queues; void *layers_extensions_and_features[5]; } Device;
typedef struct { HEAD; uint32_t flags; uint64_t size; uint32_t usage, sharing, family_count; void *families; } Buffer;
typedef struct { HEAD; uint64_t size; uint32_t memory_type; } Allocation;
typedef struct { HEAD; uint32_t flags; size_t size; const uint32_t *code; } Shader;
typedef struct { uint32_t number, kind, count, stages; void *samplers; } Binding;
typedef struct { HEAD; uint32_t flags, count; Binding *bindings; } SetLayout;
typedef struct { HEAD; uint32_t flags, count; Handle *sets; void *constants[2]; } PipelineLayout;
typedef struct { HEAD; uint32_t flags, stage; Handle shader; char *entry; void *constants; } Stage;
typedef struct { HEAD; uint32_t flags; Stage stage; Handle layout, base; int32_t base_index; } Pipeline;
typedef struct { uint32_t kind, count; } PoolSize;
typedef struct { HEAD; uint32_t flags, sets, count; PoolSize *sizes; } SetPool;
typedef struct { HEAD; Handle pool; uint32_t count; Handle *layouts; } Sets;
typedef struct { Handle buffer; uint64_t offset, size; } Range;
typedef struct { HEAD; Handle set; uint32_t binding, at, count, kind; void *images; Range *ranges; void *views; } Write;
typedef struct { HEAD; uint32_t flags, family; } CommandPool;
typedef struct { HEAD; Handle pool; uint32_t level, count; } CommandBuffers;
typedef struct { HEAD; uint32_t flags; void *inheritance; } Recording;
typedef struct { HEAD; uint32_t from, to; } Barrier;
typedef struct { HEAD; void *waits[3]; uint32_t count; void **commands; void *signals[2]; } Submission;

// The driver fills these in.
typedef struct { uint32_t api, version, vendor, model, kind; char name[256]; uint64_t limits[128]; } Basics;
typedef struct { HEAD; Basics basics; } Properties;
typedef struct { HEAD; uint32_t id; char name[256], version[256], conformance[4]; } DriverProperties;
typedef struct { HEAD; uint32_t domain, bus, device, function; } PCIProperties;
typedef struct { uint32_t flags, details[5]; } Family;
typedef struct { uint32_t count; struct { uint32_t flags, heap; } types[32]; uint64_t heaps[33]; } MemoryTypes;
typedef struct { uint64_t size, alignment; uint32_t types; } Requirements;
