// Runs a compute shader on the first Vulkan device. It needs the loader, but no headers and no shader compiler.
#include "selftest.h"
#include "declarations.h"
#include "shader.h"
#include <dlfcn.h>
#include <string.h>

enum { BYTES = THREADS * sizeof(unsigned), MAX_FAMILIES = 16 };

static void *loader, *physical, *device;
static PCIProperties pci = {PCI_PROPERTIES, .bus = UINT32_MAX}; // a driver that does not know these leaves them alone
static DriverProperties driver = {DRIVER_PROPERTIES, &pci};
static Properties properties = {PROPERTIES, &driver};

#define FUNCTION(name, ...) ((int (*)(__VA_ARGS__))dlsym(loader, #name))
#define CALL(name, parameters, ...) check(((int(*) parameters)dlsym(loader, #name))(__VA_ARGS__), #name)

static void check(int status, const char *function) {
  if (status < 0)
    FAIL("%s gave error %d on %s", function, status, properties.basics.name);
}

// All functions that create something from a device have one shape.
static Handle create(const char *function, void *description) {
  Handle made;
  check(((int (*)(void *, void *, void *, Handle *))dlsym(loader, function))(device, description, NULL, &made),
        function);
  return made;
}

// NVIDIA's driver loads these libraries even with no display, and gives no sign that one is missing.
static void explain_absence(void) {
  const char *files = getenv("VK_DRIVER_FILES"), *needed[] = {"libEGL.so.1", "libXext.so.6"};
  if (!files || !strstr(files, "nvidia"))
    ABSENT("no installed Vulkan driver finds a device");
  for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
    if (!dlopen(needed[i], RTLD_LAZY))
      ABSENT("NVIDIA's Vulkan driver finds no device, and %s, which it needs, is not installed", needed[i]);
  ABSENT("NVIDIA's Vulkan driver finds no device");
}

static void find_device(void) {
  loader = dlopen("libvulkan.so.1", RTLD_NOW);
  if (!loader)
    ABSENT("Vulkan's loader, libvulkan.so.1, is not installed");
  void *instance;
  uint32_t count = 1;
  Instance wanted = {INSTANCE, .application = &(Application){APPLICATION, .api = VERSION_1_1}};
  if (FUNCTION(vkCreateInstance, Instance *, void *, void **)(&wanted, NULL, &instance) < 0 ||
      FUNCTION(vkEnumeratePhysicalDevices, void *, uint32_t *, void **)(instance, &count, &physical) < 0 || count == 0)
    explain_absence();
  FUNCTION(vkGetPhysicalDeviceProperties2, void *, Properties *)(physical, &properties);
}

static uint32_t compute_family(void) {
  Family families[MAX_FAMILIES];
  uint32_t count = MAX_FAMILIES;
  FUNCTION(vkGetPhysicalDeviceQueueFamilyProperties, void *, uint32_t *, Family *)(physical, &count, families);
  for (uint32_t i = 0; i < count; i++)
    if (families[i].flags & COMPUTE_QUEUE)
      return i;
  ABSENT("%s has no queue for computing", properties.basics.name);
}

static unsigned *map_memory(Handle buffer) {
  Requirements needed;
  MemoryTypes offered;
  FUNCTION(vkGetBufferMemoryRequirements, void *, Handle, Requirements *)(device, buffer, &needed);
  FUNCTION(vkGetPhysicalDeviceMemoryProperties, void *, MemoryTypes *)(physical, &offered);
  uint32_t i = 0; // Vulkan promises such a type for every buffer
  while (!(needed.types >> i & 1) || (offered.types[i].flags & HOST_COHERENT_MEMORY) != HOST_COHERENT_MEMORY)
    i++;
  Handle memory = create("vkAllocateMemory", &(Allocation){ALLOCATION, .size = needed.size, .memory_type = i});
  CALL(vkBindBufferMemory, (void *, Handle, Handle, uint64_t), device, buffer, memory, 0);
  void *mapped;
  CALL(vkMapMemory, (void *, Handle, uint64_t, uint64_t, uint32_t, void **), device, memory, 0, BYTES, 0, &mapped);
  return memset(mapped, 0, BYTES);
}

static Handle bind_buffer(Handle layout, Handle buffer) {
  PoolSize size = {STORAGE_DESCRIPTOR, 1};
  Handle set, pool = create("vkCreateDescriptorPool", &(SetPool){SET_POOL, .sets = 1, .count = 1, .sizes = &size});
  Sets sets = {SETS, .pool = pool, .count = 1, .layouts = &layout};
  CALL(vkAllocateDescriptorSets, (void *, Sets *, Handle *), device, &sets, &set);
  Write write = {SET_WRITE, .set = set, .count = 1, .kind = STORAGE_DESCRIPTOR, .ranges = &(Range){buffer, 0, BYTES}};
  FUNCTION(vkUpdateDescriptorSets, void *, uint32_t, Write *, uint32_t, void *)(device, 1, &write, 0, NULL);
  return set;
}

static Handle make_pipeline(Handle layout) {
  Handle made, shader = create("vkCreateShaderModule", &(Shader){SHADER, .size = sizeof SQUARES, .code = SQUARES});
  Pipeline wanted = {
      PIPELINE, .stage = {STAGE, .stage = COMPUTE_SHADER, .shader = shader, .entry = "main"}, .layout = layout};
  CALL(vkCreateComputePipelines, (void *, Handle, uint32_t, Pipeline *, void *, Handle *),
       device, 0, 1, &wanted, NULL, &made);
  return made;
}

static void *record_commands(uint32_t family, Handle buffer) {
  Binding binding = {.kind = STORAGE_DESCRIPTOR, .count = 1, .stages = COMPUTE_SHADER};
  Handle set_layout = create("vkCreateDescriptorSetLayout", &(SetLayout){SET_LAYOUT, .count = 1, .bindings = &binding});
  Handle layout = create("vkCreatePipelineLayout", &(PipelineLayout){PIPELINE_LAYOUT, .count = 1, .sets = &set_layout});
  Handle set = bind_buffer(set_layout, buffer), pipeline = make_pipeline(layout);
  Handle pool = create("vkCreateCommandPool", &(CommandPool){COMMAND_POOL, .family = family});
  CommandBuffers wanted = {COMMAND_BUFFERS, .pool = pool, .count = 1};
  void *commands;
  CALL(vkAllocateCommandBuffers, (void *, CommandBuffers *, void **), device, &wanted, &commands);
  CALL(vkBeginCommandBuffer, (void *, Recording *), commands, &(Recording){RECORDING});
  FUNCTION(vkCmdBindPipeline, void *, int, Handle)(commands, COMPUTE_BINDING, pipeline);
  FUNCTION(vkCmdBindDescriptorSets, void *, int, Handle, int, int, Handle *, int, void *)(
      commands, COMPUTE_BINDING, layout, 0, 1, &set, 0, NULL);
  FUNCTION(vkCmdDispatch, void *, int, int, int)(commands, 1, 1, 1);
  Barrier barrier = {BARRIER, .from = SHADER_WRITE, .to = HOST_READ};
  FUNCTION(vkCmdPipelineBarrier, void *, int, int, int, int, Barrier *, int, void *, int, void *)(
      commands, COMPUTE_STAGE, HOST_STAGE, 0, 1, &barrier, 0, NULL, 0, NULL);
  CALL(vkEndCommandBuffer, (void *), commands);
  return commands;
}

static unsigned *run_shader(void) {
  uint32_t family = compute_family();
  Queue one_queue = {QUEUE, .family = family, .count = 1, .priorities = &(float){1}};
  Device wanted = {DEVICE, .count = 1, .queues = &one_queue};
  CALL(vkCreateDevice, (void *, Device *, void *, void **), physical, &wanted, NULL, &device);
  Handle buffer = create("vkCreateBuffer", &(Buffer){BUFFER, .size = BYTES, .usage = STORAGE_USAGE});
  unsigned *results = map_memory(buffer);
  void *queue, *commands = record_commands(family, buffer);
  FUNCTION(vkGetDeviceQueue, void *, uint32_t, uint32_t, void **)(device, family, 0, &queue);
  Submission submission = {SUBMISSION, .count = 1, .commands = &commands};
  CALL(vkQueueSubmit, (void *, uint32_t, Submission *, Handle), queue, 1, &submission, 0);
  CALL(vkQueueWaitIdle, (void *), queue);
  return results;
}

static const char *vendor(void) {
  switch (properties.basics.vendor) {
  case 0x10de: return "NVIDIA";
  case 0x1002: return "AMD";
  case 0x8086: return "Intel";
  case 0x10005: return "Mesa";
  default: return driver.name;
  }
}

int main(void) {
  find_device();
  char address[40] = "";
  if (pci.bus != UINT32_MAX)
    sprintf(address, "%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device, pci.function);
  conclude(run_shader(), properties.basics.kind != CPU_TYPE, vendor(), properties.basics.name, driver.version, address);
  // With the device still open, some drivers crash in their exit handlers.
  fflush(stdout);
  _Exit(0);
}
