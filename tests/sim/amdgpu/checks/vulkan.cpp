#include "tests/sim/amdgpu/checks/vulkan.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace indium::test::vulkan {
namespace {

constexpr size_t buffer_size = 1 << 20;

constexpr const char* prelude = R"(#version 450
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  #extension GL_KHR_shader_subgroup_arithmetic : require
  #extension GL_KHR_shader_subgroup_ballot : require
  #extension GL_KHR_shader_subgroup_clustered : require
  #extension GL_KHR_shader_subgroup_quad : require
  #extension GL_KHR_shader_subgroup_shuffle : require
  layout(binding = 0) buffer Data { uint data[]; };
  layout(push_constant) uniform Arguments { uint argument; };
)";

void check(VkResult result, int line = __builtin_LINE()) {
  if (result != VK_SUCCESS)
    throw std::runtime_error("Vulkan error " + std::to_string(result) + " in line " +
                             std::to_string(line));
}

template <typename Info, typename Object>
Object create(VkResult (*function)(VkDevice, const Info*, const VkAllocationCallbacks*, Object*),
              VkDevice device, const std::type_identity_t<Info>& info,
              int line = __builtin_LINE()) {
  Object object{};
  check(function(device, &info, nullptr, &object), line);
  return object;
}

std::vector<uint32_t> spirv_of(const std::string& source) {
  setenv("GLSL", (prelude + source).c_str(), 1);
  FILE* compiler = popen(R"(out=$(mktemp) && printf %s "$GLSL" |
      glslangValidator --quiet --target-env vulkan1.1 --stdin -S comp -o "$out" >&2 && cat "$out"
      rm -f "$out")",
                         "r");
  std::vector<uint32_t> words(1 << 16);
  words.resize(fread(words.data(), 4, words.size(), compiler));
  pclose(compiler);
  if (words.empty()) throw std::runtime_error("the shader does not compile");
  return words;
}

}  // namespace

Gpu& Gpu::get() {
  static Gpu gpu;
  return gpu;
}

Gpu::Gpu() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance{};
  check(vkCreateInstance(&info, nullptr, &instance));
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical_));
  if (count == 0) throw std::runtime_error("RADV finds no device");
  create_device();
  create_buffer();
  create_bindings();

  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = create(vkCreateCommandPool, device_,
                            {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                             .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                             .queueFamilyIndex = family_}),
      .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(device_, &allocation, &commands));
  two_timestamps = create(vkCreateQueryPool, device_,
                          {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                           .queryCount = 2});
}

void Gpu::create_device() {
  VkQueueFamilyProperties families[8];
  uint32_t count = std::size(families);
  vkGetPhysicalDeviceQueueFamilyProperties(physical_, &count, families);
  while (family_ < count && (families[family_].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0) ++family_;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = family_,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  VkPhysicalDeviceVulkan13Features newest{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .subgroupSizeControl = 1};
  const VkPhysicalDeviceVulkan12Features newer{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &newest,
      .shaderFloat16 = 1,
      .shaderInt8 = 1};
  const VkPhysicalDeviceFeatures features{.shaderFloat64 = 1, .shaderInt64 = 1, .shaderInt16 = 1};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &newer,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
  check(vkCreateDevice(physical_, &info, nullptr, &device_));
  vkGetDeviceQueue(device_, family_, 0, &queue_);
}

void Gpu::create_buffer() {
  buffer =
      create(vkCreateBuffer, device_,
             {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
              .size = buffer_size,
              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                       VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(physical_, &kinds);
  uint32_t kind = 0;
  while ((kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
    ++kind;
  VkDeviceMemory memory = create(vkAllocateMemory, device_,
                                 {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = buffer_size,
                                  .memoryTypeIndex = kind});
  check(vkBindBufferMemory(device_, buffer, memory, 0));
  void* mapped = nullptr;
  check(vkMapMemory(device_, memory, 0, buffer_size, 0, &mapped));
  data = {static_cast<uint32_t*>(mapped), buffer_size / 4};
}

void Gpu::create_bindings() {
  constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayout bindings =
      create(vkCreateDescriptorSetLayout, device_,
             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
              .bindingCount = 1,
              .pBindings = &binding});
  const VkPushConstantRange argument{VK_SHADER_STAGE_COMPUTE_BIT, 0, 4};
  layout_ = create(vkCreatePipelineLayout, device_,
                   {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                    .setLayoutCount = 1,
                    .pSetLayouts = &bindings,
                    .pushConstantRangeCount = 1,
                    .pPushConstantRanges = &argument});
  const VkDescriptorPoolSize size{type, 1};
  const VkDescriptorSetAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = create(vkCreateDescriptorPool, device_,
                               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                .maxSets = 1,
                                .poolSizeCount = 1,
                                .pPoolSizes = &size}),
      .descriptorSetCount = 1,
      .pSetLayouts = &bindings};
  check(vkAllocateDescriptorSets(device_, &allocation, &set_));
  const VkDescriptorBufferInfo whole{buffer, 0, buffer_size};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set_,
                                   .descriptorCount = 1,
                                   .descriptorType = type,
                                   .pBufferInfo = &whole};
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
}

VkPipeline Gpu::compile(const std::string& source) const {
  const std::vector<uint32_t> words = spirv_of(source);
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = VK_PIPELINE_CREATE_DISPATCH_BASE,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .flags = VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = create(vkCreateShaderModule, device_,
                                 {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                  .codeSize = words.size() * 4,
                                  .pCode = words.data()}),
                .pName = "main"},
      .layout = layout_};
  VkPipeline pipeline{};
  check(vkCreateComputePipelines(device_, {}, 1, &info, nullptr, &pipeline));
  return pipeline;
}

void Gpu::bind(VkPipeline pipeline, uint32_t argument) const {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                          nullptr);
  vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &argument);
}

void Gpu::barrier() const {
  const VkMemoryBarrier all{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT |
                       VK_ACCESS_INDIRECT_COMMAND_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, nullptr, 0, nullptr);
}

void Gpu::run(const std::function<void()>& record) const {
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  record();
  check(vkEndCommandBuffer(commands));
  const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands};
  VkFence fence = create(vkCreateFence, device_, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  check(vkQueueSubmit(queue_, 1, &submission, fence));
  check(vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX));
}

std::vector<uint64_t> Gpu::timestamps() const {
  std::vector<uint64_t> ticks(2);
  check(vkGetQueryPoolResults(device_, two_timestamps, 0, 2, 16, ticks.data(), 8,
                              VK_QUERY_RESULT_64_BIT));
  return ticks;
}

}  // namespace indium::test::vulkan
