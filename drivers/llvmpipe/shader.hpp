// A kernel's variants, and the choice among them.
#pragma once

#include <atomic>
#include <functional>

#include "compiler/client.hpp"
#include "drivers/common/variant_cache.hpp"
#include "drivers/llvmpipe/autotuner.hpp"
#include "drivers/llvmpipe/kernel.hpp"
#include "pipe/batch.hpp"

namespace indium::llvmpipe {

constexpr uint32_t max_group_size = 4096;

using common::LaunchKind;
using common::MemoryTraits;
using common::SetOnce;
using common::Specializing;

// What a variant takes for granted, and which of its forms is wanted. See Target.
struct Assumptions {
  LaunchKind kind;
  bool baseline = false;
  bool lazy = false;
  bool alternative = false;
};

// A kind of launch that has been seen, with its own code once it has proved hot.
struct Specialization {
  const Kernel* code() const { return general != nullptr ? general : kernel.get(); }

  LaunchKind kind;
  const Kernel* general = nullptr;  // Set if its own code would be no better.
  SetOnce<const Kernel> kernel;
  SetOnce<const Kernel> alternative;  // Made only if `kernel` is tunable.
  Autotuner autotuner;
  std::atomic<uint64_t> busy_ns = 0;
  std::atomic<bool> requested = false;
};

// The code for one launch.
struct Choice {
  const Kernel* full = nullptr;  // For groups of the enqueued size.
  const Kernel* edge = nullptr;  // For any other group.
  Specialization* specialization = nullptr;
  const Kernel* alternative = nullptr;  // It shares the full groups, if the launch is a trial.
  // Better code, or an alternative, may still come for just this launch block and grid.
  bool may_improve = false;
};

class Shader final : public pipe::Shader, public std::enable_shared_from_this<Shader> {
 public:
  // Analyses the kernel, which may make its first variant. Throws pipe::Error.
  Shader(std::shared_ptr<const pipe::Program> program, size_t kernel, Target target);

  // What the constructor asks of the compiler.
  static compiler::KernelRequest first_request(const pipe::Program& program, size_t kernel,
                                               const Target& target);

  pipe::ShaderLimits limits() const override;

  const abi::KernelInfo& info() const { return info_; }
  bool may_flush_denormals() const { return may_flush_denormals_; }

  // Waits for the compiler only when no variant at hand would be right. May cut the grid into other
  // groups, which it writes to the block too. Throws pipe::Error.
  Choice choose(abi::HiddenFields& grid, std::byte* block, MemoryTraits memory_traits,
                bool group_size_is_chosen);
  // For a launch under way, whose threads have spent `busy_ns` on it. It takes up the code that has
  // come since the choice, and asks for it if the launch has by now proved long enough.
  Choice improve(Choice choice, uint64_t busy_ns);
  // For each of the threads that run a variant at once. Throws pipe::Error if they cannot have it.
  uint64_t private_bytes(const Kernel& kernel, uint64_t group_items, uint64_t threads) const;
  // A guess at one thread's time, from the last launch.
  uint64_t expected_ns(uint64_t items) const;
  // Learns from a finished launch, and starts to specialise the kernel if that made it hot.
  void record(const Choice& choice, const Trial* trial, uint64_t items, uint64_t busy_ns);

 private:
  static Specializing policy_for(const pipe::Program& program);
  static Assumptions first_assumptions(const abi::KernelInfo& info, Specializing policy);

  compiler::KernelRequest request_for(const Assumptions& assumptions) const;
  std::unique_ptr<const Kernel> compile(const Assumptions& assumptions,
                                        compiler::Urgency urgency) const;
  Choice choose_specialized(const abi::HiddenFields& grid, std::byte* block, bool any_size,
                            MemoryTraits memory_traits, bool may_wait);
  bool prefers_to_specialize(MemoryTraits memory_traits);
  SetOnce<const Kernel>& general_slot(bool required_size, MemoryTraits memory_traits);
  const Kernel& general(bool required_size, MemoryTraits memory_traits);
  Specialization* find_specialization(const LaunchKind& shape, const std::byte* block);
  void unless_it_fails(Specialization& specialization, const std::function<void()>& make) const;
  void specialize(Specialization& specialization, compiler::Urgency urgency) const;
  void specialize_if_hot(Specialization& specialization, const Kernel& running, uint64_t busy_ns);

  const std::shared_ptr<const pipe::Program> program_;
  const abi::KernelInfo& info_;
  const Target target_;
  const Specializing policy_ = policy_for(*program_);
  const bool may_flush_denormals_;
  SetOnce<const Kernel> general_[2][2][2];  // By the arguments of general_slot().
  const std::unique_ptr<const Kernel> first_;
  const bool ignores_groups_;
  common::VariantCache<Specialization> specializations_;
  std::atomic<unsigned> awaited_specializations_ = 0;
  std::atomic<const Kernel*> last_run_ = nullptr;  // Only in a profile.
  std::atomic<float> ns_per_item_ = 0;             // 0 before the first launch.
};

}  // namespace indium::llvmpipe
