#pragma once

#include "drivers/common/compile.hpp"
#include "drivers/common/pacing.hpp"
#include "drivers/common/variant_cache.hpp"

namespace indium::common {

// The shader that a GPU's screen hands out: a kernel's variants, the choice among them, and what is
// known of its speed.
class Shader final : public pipe::Shader, public std::enable_shared_from_this<Shader> {
 public:
  // Makes the variant for ordinary launches. Throws pipe::Error.
  Shader(ShaderLoader& loader, std::shared_ptr<const pipe::Program> program, size_t kernel);

  pipe::ShaderLimits limits() const override { return ordinary_->limits(); }
  LaunchHistory& history() { return history_; }

  // The driver's code for a launch, which lasts as long as this shader. It waits for the compiler
  // only when no variant at hand would be right. Throws pipe::Error.
  const pipe::Shader& choose(const pipe::Launch& launch, const abi::HiddenFields& grid);

 private:
  struct Specialization {
    LaunchKind kind;
    SetOnce<pipe::Shader> code;
    std::atomic<uint64_t> heat = 0;
    std::atomic<bool> requested = false;
  };

  std::unique_ptr<pipe::Shader> make_ordinary();
  const pipe::Shader& general(bool overlapping_arguments);
  void specialize(Specialization& specialization, compiler::Urgency urgency);
  void load(Specialization& specialization, util::Bytes code);
  void specialize_if_hot(Specialization& specialization, const abi::HiddenFields& grid);

  ShaderLoader& loader_;
  const std::shared_ptr<const pipe::Program> program_;
  const abi::KernelInfo& info_;
  const bool has_images_;
  Specializing specializing_;
  const std::unique_ptr<pipe::Shader> ordinary_ = make_ordinary();
  SetOnce<pipe::Shader> overlapping_;
  VariantCache<Specialization> specializations_;
  LaunchHistory history_;
};

}  // namespace indium::common
