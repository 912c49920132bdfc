// What Indium makes of a device: from what it promises, and from what its driver is known to do.
#pragma once

#include "drivers/vulkan/abi.hpp"
#include "drivers/vulkan/adapter.hpp"
#include "pipe/caps.hpp"

namespace indium::vulkan {

// Without `high_addresses`, which only an allocation shows.
Target target_of(const Adapter& adapter);
pipe::Caps caps_of(const Adapter& adapter, const Target& target);

// Whether its memory is apart from the host's.
inline bool is_discrete(const Adapter& adapter) {
  const VkPhysicalDeviceType type = adapter.properties.deviceType;
  return type != VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU && type != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

// Whether a pipeline has to name its sub-groups' size.
bool has_sub_group_choice(const Adapter& adapter);

}  // namespace indium::vulkan
