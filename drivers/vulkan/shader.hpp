#pragma once

#include <map>

#include "drivers/vulkan/abi.hpp"
#include "drivers/vulkan/memory.hpp"
#include "util/hash.hpp"

namespace indium::vulkan {

// One variant's module, and a pipeline of it for each group size and amount of local memory.
// Thread-safe, and failures throw pipe::Error.
class Shader final : public pipe::Shader {
 public:
  Shader(Device& device, Memory& memory, VkPipelineLayout layout, std::string name,
         KernelCode code);

  pipe::ShaderLimits limits() const override;
  const KernelCode& code() const { return code_; }  // Without its SPIR-V and its constants.
  uint64_t constants() const { return constants_ ? constants_->address() : 0; }

  // A new one comes from the disk cache if it can.
  VkPipeline pipeline(const abi::Extent3& group_size, uint64_t local_size) const;

 private:
  void upload_constants(Memory& memory);
  Owned<VkPipeline> compile(const SpecValues& values, VkPipelineCache cache) const;
  Owned<VkPipeline> compile_through_cache(const SpecValues& values) const;
  void record_statistics(VkPipeline pipeline) const;

  Device& device_;
  VkPipelineLayout layout_;
  std::string name_;
  KernelCode code_;
  util::Digest digest_;
  Owned<VkShaderModule> module_;
  std::unique_ptr<common::Buffer> constants_;
  mutable std::mutex mutex_;
  mutable std::map<SpecValues, Owned<VkPipeline>> pipelines_;
};

}  // namespace indium::vulkan
