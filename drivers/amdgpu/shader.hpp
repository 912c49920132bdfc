#pragma once

#include "drivers/amdgpu/abi.hpp"
#include "drivers/amdgpu/device.hpp"

namespace indium::amdgpu {

// A kernel's code, loaded into the GPU's memory.
class Shader final : public pipe::Shader {
 public:
  Shader(Device& device, KernelCode code, uint32_t wave_size, uint32_t sub_group_size);

  pipe::ShaderLimits limits() const override {
    return {.max_group_size = code_.max_group_size,
            .preferred_group_multiple = wave_size_,
            .sub_group_size = sub_group_size_,
            .private_size = code_.private_size};
  }

  const KernelCode& code() const { return code_; }  // Without its image.
  const common::Buffer& buffer() const { return *buffer_; }

 private:
  KernelCode code_;
  uint32_t wave_size_;
  uint32_t sub_group_size_;
  std::unique_ptr<common::Buffer> buffer_;
};

}  // namespace indium::amdgpu
