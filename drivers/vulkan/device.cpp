#include "drivers/vulkan/device.hpp"

namespace indium::vulkan {

Device::Device(const Adapter& adapter, const common::Gpu& owner) : adapter(adapter), owner(owner) {
  constexpr float priorities[] = {0.5, 0.5};
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queue_family,
                                      .queueCount = adapter.shares_semaphores ? 2U : 1U,
                                      .pQueuePriorities = priorities};
  std::vector<const char*> extensions;
  for (const std::string& name : adapter.used_extensions) extensions.push_back(name.c_str());
  Features features = adapter.used;
  features.link(adapter.used_extensions);
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.core,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(adapter.instance.vkCreateDevice(adapter.handle, &info, nullptr, &handle), "open the GPU");

  const auto bind = [&]<typename Pointer>(const char* name, Pointer& function) {
    function = reinterpret_cast<Pointer>(adapter.instance.vkGetDeviceProcAddr(handle, name));
  };
#define BIND(name) bind("vk" #name, vk##name);
  DEVICE_FUNCTIONS(BIND)
  if (adapter.used.placed_map.memoryMapPlaced != VK_FALSE) bind("vkMapMemory2KHR", vkMapMemory2);
  if (adapter.used.statistics.pipelineExecutableInfo != VK_FALSE)
    bind("vkGetPipelineExecutableStatisticsKHR", vkGetPipelineExecutableStatistics);
}

void Device::check(VkResult result, const char* doing) {
  if (result == VK_ERROR_DEVICE_LOST) is_lost_ = true;
  vulkan::check(result, doing);
}

}  // namespace indium::vulkan
