// Runs one work group of count.spv on the first device, with one buffer, and prints the buffer's first number.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define CHECK(call) do { VkResult r = (call); if (r < 0) { printf("line %d: error %d\n", __LINE__, r); exit(1); } } while (0)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

enum { BYTES = 4096 };
static VkPhysicalDevice physical;
static VkDevice device;
static uint32_t family;

static void open_device(void) {
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  VkInstance instance;
  CHECK(vkCreateInstance(&instance_info, NULL, &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  printf("on %s\n", properties.deviceName);

  VkQueueFamilyProperties families[16];
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &(uint32_t){16}, families);
  while (!(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  VkDeviceQueueCreateInfo queue = {
      TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = family, .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo device_info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  CHECK(vkCreateDevice(physical, &device_info, NULL, &device));
}

// Returns the buffer's content, which starts as zeros.
static void *make_buffer(VkBuffer *buffer) {
  VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = BYTES, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(device, &info, NULL, buffer));
  VkMemoryRequirements needed;
  vkGetBufferMemoryRequirements(device, *buffer, &needed);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(physical, &offered);
  uint32_t i = 0, shared = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  while (!(needed.memoryTypeBits >> i & 1) || (offered.memoryTypes[i].propertyFlags & shared) != shared) i++;
  VkMemoryAllocateInfo allocation = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needed.size, .memoryTypeIndex = i};
  VkDeviceMemory memory;
  void *content;
  CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
  CHECK(vkBindBufferMemory(device, *buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, BYTES, 0, &content));
  return memset(content, 0, BYTES);
}

static VkDescriptorSet bind_buffer(VkBuffer buffer, VkDescriptorSetLayout *layout) {
  const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorSetLayoutBinding binding = {0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayoutCreateInfo layout_info = {
      TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1, .pBindings = &binding};
  CHECK(vkCreateDescriptorSetLayout(device, &layout_info, NULL, layout));
  VkDescriptorPoolSize size = {storage, 1};
  VkDescriptorPoolCreateInfo pool_info = {
      TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorSetAllocateInfo set_info = {
      TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1, .pSetLayouts = layout};
  CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &set_info.descriptorPool));
  VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 1, .descriptorType = storage,
                                .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, BYTES}};
  CHECK(vkAllocateDescriptorSets(device, &set_info, &write.dstSet));
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return write.dstSet;
}

static VkPipeline make_pipeline(const char *name, VkPipelineLayout layout) {
  static uint32_t code[1 << 16];
  FILE *file = fopen(name, "rb");
  if (!file) { perror(name); exit(1); }
  VkShaderModuleCreateInfo shader = {
      TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = fread(code, 1, sizeof code, file), .pCode = code};
  VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
  VkPipeline pipeline;
  CHECK(vkCreateShaderModule(device, &shader, NULL, &info.stage.module));
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void dispatch(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set) {
  VkCommandPoolCreateInfo pool_info = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo allocation = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkCreateCommandPool(device, &pool_info, NULL, &allocation.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
  CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  VkMemoryBarrier to_host = {
      TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                       0, NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);
  VkSubmitInfo submission = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

int main(void) {
  open_device();
  VkBuffer buffer;
  uint32_t *total = make_buffer(&buffer);
  VkDescriptorSetLayout set_layout;
  VkDescriptorSet set = bind_buffer(buffer, &set_layout);
  VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
  dispatch(make_pipeline("count.spv", layout), layout, set);
  printf("counted %u of 64\n", *total);
  // Nothing was destroyed, to keep this short, and a driver's exit handlers may not expect that.
  fflush(stdout);
  _Exit(0);
}
