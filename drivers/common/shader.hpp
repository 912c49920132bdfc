#pragma once

#include "drivers/common/pacing.hpp"

namespace indium::common {

// The shader that a GPU's screen hands out: a driver's code, and what is known of its speed.
class Shader final : public pipe::Shader {
 public:
  Shader(std::shared_ptr<pipe::Shader> code, const abi::KernelInfo& info)
      : code_(std::move(code)), history_(info) {}

  pipe::ShaderLimits limits() const override { return code_->limits(); }
  const pipe::Shader& code() const { return *code_; }
  LaunchHistory& history() { return history_; }

 private:
  std::shared_ptr<pipe::Shader> code_;
  LaunchHistory history_;
};

}  // namespace indium::common
