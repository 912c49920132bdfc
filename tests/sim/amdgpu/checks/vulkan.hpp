// As little of Vulkan as runs compute shaders on RADV. A failed call throws.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace indium::test::vulkan {

// A device with one storage buffer, which every shader has as `uint data[]`.
class Gpu {
 public:
  // It lives as long as the process.
  static Gpu& get();

  // GLSL, which may also read a pushed `uint argument`.
  VkPipeline compile(const std::string& source) const;
  void bind(VkPipeline pipeline, uint32_t argument = 0) const;
  void barrier() const;
  // Records into `commands`, submits them to the compute ring and waits.
  void run(const std::function<void()>& record) const;
  std::vector<uint64_t> timestamps() const;

  VkCommandBuffer commands{};
  VkBuffer buffer{};
  VkQueryPool two_timestamps{};
  std::span<uint32_t> data;

 private:
  Gpu();
  void create_device();
  void create_buffer();
  void create_bindings();

  VkPhysicalDevice physical_{};
  VkDevice device_{};
  uint32_t family_ = 0;
  VkQueue queue_{};
  VkPipelineLayout layout_{};
  VkDescriptorSet set_{};
};

}  // namespace indium::test::vulkan
