#pragma once

#include "drivers/common/grid.hpp"
#include "drivers/nvidia/gpu.hpp"
#include "nir-lite/abi/program_info.hpp"

namespace indium::nvidia {

class Shader final : public pipe::Shader {
 public:
  // Throws pipe::Error.
  Shader(Gpu& gpu, const abi::KernelInfo& kernel, const util::Bytes& ptx);
  ~Shader() override;

  pipe::ShaderLimits limits() const override { return limits_; }
  // The GPU must be current.
  void launch(const pipe::Launch& launch, const common::GridPart& part, cuda::Stream stream) const;

 private:
  Gpu& gpu_;
  Owned<cuda::Module> module_;
  cuda::Function function_ = nullptr;
  pipe::ShaderLimits limits_;
};

}  // namespace indium::nvidia
