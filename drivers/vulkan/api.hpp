// Vulkan's functions, as one of its drivers or its loader offers them.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

namespace indium::vulkan {

// clang-format off
#define INSTANCE_FUNCTIONS(F)                                                                     \
  F(CreateDevice) F(EnumerateDeviceExtensionProperties) F(EnumeratePhysicalDevices)               \
  F(GetDeviceProcAddr) F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties)         \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                  \
  F(GetPhysicalDeviceQueueFamilyProperties) F(GetPhysicalDeviceExternalBufferProperties)          \
  F(GetPhysicalDeviceExternalSemaphoreProperties)

#define DEVICE_FUNCTIONS(F)                                                                       \
  F(AllocateCommandBuffers) F(AllocateMemory) F(BeginCommandBuffer) F(BindBufferMemory)           \
  F(CmdBindPipeline) F(CmdDispatch) F(CmdPipelineBarrier) F(CmdPushConstants)                     \
  F(CmdResetQueryPool) F(CmdWriteTimestamp) F(CreateBuffer) F(CreateCommandPool)                  \
  F(CreateComputePipelines) F(CreatePipelineCache) F(CreatePipelineLayout) F(CreateQueryPool)     \
  F(CreateSemaphore) F(CreateShaderModule) F(DestroyBuffer) F(DestroyPipeline)                    \
  F(DestroyPipelineCache) F(DestroyShaderModule) F(EndCommandBuffer) F(FreeMemory)                \
  F(GetBufferDeviceAddress) F(GetBufferMemoryRequirements) F(GetDeviceQueue)                      \
  F(GetMemoryHostPointerPropertiesEXT) F(GetPipelineCacheData) F(GetQueryPoolResults)             \
  F(GetSemaphoreCounterValue) F(MapMemory) F(QueueSubmit) F(WaitSemaphores)                       \
  F(CreateFence) F(DestroyFence) F(DestroySemaphore) F(GetMemoryFdPropertiesKHR)                  \
  F(GetSemaphoreFdKHR) F(ImportSemaphoreFdKHR) F(WaitForFences)
// clang-format on
#define DECLARE_FUNCTION(name) PFN_vk##name vk##name = nullptr;

// Never destroyed, and neither is its library closed. Failures throw pipe::Error.
struct Instance {
  static Instance of_driver(const std::string& library);
  static Instance of_loader();

  VkInstance handle = VK_NULL_HANDLE;
  bool may_have_layers = false;
  INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
};

// Throws pipe::Error.
void check(VkResult result, const char* doing);

// The answer of a function whose last parameters are a count and an array.
template <typename T, typename Function, typename... Arguments>
std::vector<T> list_of(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

// Puts a structure into another's chain of extensions.
void extend(auto& head, auto& extension) {
  extension.pNext = const_cast<void*>(head.pNext);
  head.pNext = &extension;
}

}  // namespace indium::vulkan
