// Binary semaphores with opaque descriptors.
#pragma once

#include "drivers/vulkan/queue.hpp"

namespace indium::vulkan {

// Thread-safe, and outlives its semaphores. Failures throw pipe::Error.
class Semaphores {
 public:
  Semaphores(Device& device, Queue& queue);

  // Without a descriptor to import, it can be exported.
  std::shared_ptr<pipe::Semaphore> create(std::optional<int> descriptor);

 private:
  class Semaphore;

  void prepare_waits();

  Device& device_;
  Queue& queue_;
  // Waits have a queue of their own. On the other they would hold up every command queue.
  VkQueue waits_ = VK_NULL_HANDLE;
  // Without any commands, RADV would pass each wait through the kernel as several sync files.
  VkCommandBuffer nothing_ = VK_NULL_HANDLE;
  std::mutex mutex_;
};

}  // namespace indium::vulkan
