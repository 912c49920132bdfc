// An open VkDevice.
#pragma once

#include <atomic>
#include <utility>

#include "drivers/common/gpu.hpp"
#include "drivers/vulkan/adapter.hpp"
#include "drivers/vulkan/driver_call.hpp"

namespace indium::vulkan {

// Never destroyed. Thread-safe, and failures throw pipe::Error.
class Device {
 public:
  // `owner` tells whether this process may free anything.
  Device(const Adapter& adapter, const common::Gpu& owner);

  // Notes a loss too.
  void check(VkResult result, const char* doing);
  bool is_lost() const { return is_lost_; }

  template <typename Info, typename Object>
  Object create(VkResult(VKAPI_PTR* function)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                              Object*),
                const std::type_identity_t<Info>& info, const char* doing) {
    Object object = VK_NULL_HANDLE;
    check(function(handle, &info, nullptr, &object), doing);
    return object;
  }

  const Adapter& adapter;
  const common::Gpu& owner;
  VkDevice handle = VK_NULL_HANDLE;
  DEVICE_FUNCTIONS(DECLARE_FUNCTION)
  MapMemory2 vkMapMemory2 = nullptr;
  PFN_vkGetPipelineExecutableStatisticsKHR vkGetPipelineExecutableStatistics =
      nullptr;  // In a profile.

 private:
  std::atomic<bool> is_lost_ = false;
};

// Destroys an object of a device, unless the process is exiting or is a forked child.
template <typename Object>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Object, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(const Device& device, Object object, Destroy destroy)
      : device_(&device), object_(object), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { swap(other); }
  Owned& operator=(Owned&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Owned() {
    if (const DriverCall call;
        device_ != nullptr && call.is_allowed() && !device_->owner.is_inherited())
      destroy_(device_->handle, object_, nullptr);
  }

  Object get() const { return object_; }

 private:
  void swap(Owned& other) {
    std::swap(device_, other.device_);
    std::swap(object_, other.object_);
    std::swap(destroy_, other.destroy_);
  }

  const Device* device_ = nullptr;
  Object object_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

}  // namespace indium::vulkan
