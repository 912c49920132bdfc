// The parts of Vulkan that the oldest headers that we build with lack.
#pragma once

#include "drivers/vulkan/api.hpp"

namespace indium::vulkan {

constexpr const char* reconvergence_extension = "VK_KHR_shader_maximal_reconvergence";

struct ReconvergenceFeatures {
  uint32_t sType = 1000434000;
  void* pNext = nullptr;
  VkBool32 shaderMaximalReconvergence = VK_FALSE;
};

constexpr const char* map_memory_extension = "VK_KHR_map_memory2";
constexpr const char* placed_map_extension = "VK_EXT_map_memory_placed";

struct PlacedMapFeatures {
  uint32_t sType = 1000272000;
  void* pNext = nullptr;
  VkBool32 memoryMapPlaced = VK_FALSE;
  VkBool32 memoryMapRangePlaced = VK_FALSE;
  VkBool32 memoryUnmapReserve = VK_FALSE;
};

struct PlacedMapProperties {
  uint32_t sType = 1000272001;
  void* pNext = nullptr;
  VkDeviceSize minPlacedMemoryMapAlignment = 0;
};

struct PlacedMapInfo {
  uint32_t sType = 1000272002;
  const void* pNext = nullptr;
  void* pPlacedAddress = nullptr;
};

struct MemoryMapInfo {
  uint32_t sType = 1000271000;
  const void* pNext = nullptr;
  VkFlags flags = 1;  // VK_MEMORY_MAP_PLACED_BIT_EXT
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize size = VK_WHOLE_SIZE;
};

using MapMemory2 = VkResult(VKAPI_PTR*)(VkDevice, const MemoryMapInfo*, void**);

}  // namespace indium::vulkan
