#include "drivers/llvmpipe/shader.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/notes.hpp"
#include "drivers/llvmpipe/grid.hpp"
#include "drivers/llvmpipe/job.hpp"
#include "drivers/llvmpipe/machine.hpp"
#include "drivers/llvmpipe/thread.hpp"
#include "util/checks.hpp"
#include "util/debug.hpp"
#include "util/profile.hpp"
#include "util/serial.hpp"
#include "util/system.hpp"

namespace indium::llvmpipe {
namespace {

using compiler::Urgency;

// Gives the choice the best code that its specialisation has now.
void update(Choice& choice) {
  const Specialization& found = *choice.specialization;
  const Kernel* kernel = found.code();
  const Kernel* alternative = found.alternative.get();
  choice.may_improve = kernel == nullptr || (kernel->code().is_tunable && alternative == nullptr);
  if (kernel == nullptr) return;
  choice.full = kernel;
  if (alternative == nullptr) return;
  if (found.autotuner.turn())
    choice.alternative = alternative;
  else if (found.autotuner.alternative_leads())
    choice.full = alternative;
}

bool has_required_size(const abi::KernelInfo& info) { return info.required_group_size[0] != 0; }

std::string label(const abi::KernelInfo& info, const Assumptions& assumptions) {
  std::string text = info.name;
  if (const auto [x, y, z] = assumptions.kind.local_size; x != 0)
    text += util::concat(' ', x, 'x', y, 'x', z);
  if (assumptions.alternative) return text + " (alternative)";
  return assumptions.kind.words.empty() ? text : text + " (specialised)";
}

compiler::KernelRequest make_request(const abi::KernelInfo& info, Target target,
                                     const Assumptions& assumptions) {
  target.local_size = assumptions.kind.local_size;
  target.large_objects = assumptions.kind.memory_traits.large_objects;
  target.overlapping_arguments = assumptions.kind.memory_traits.overlapping_arguments;
  target.baseline = assumptions.baseline;
  target.lazy = assumptions.lazy;
  target.alternative = assumptions.alternative;
  return {info.name, "llvmpipe", to_text(target), assumptions.kind.words, util::checks()};
}

bool is_scalar(const Kernel& kernel) { return kernel.code().gang_width == 1; }

// Once a kernel has run for as long as a compile takes, the compile at most doubles its cost.
uint64_t expected_compile_ns(const Specialization& specialization, const Kernel& running) {
  // What follows specialised scalar code is its alternative, which is several times as long.
  const uint64_t growth = specialization.code() != nullptr && is_scalar(running) ? 8 : 1;
  return 10'000'000 + 4000 * growth * running.object_size();
}

}  // namespace

Shader::Shader(std::shared_ptr<const pipe::Program> program, size_t kernel, Target target)
    : program_(std::move(program)),
      info_(program_->info.kernels.at(kernel)),
      target_(std::move(target)),
      may_flush_denormals_(std::ranges::all_of(
          program_->modules, [](const auto& unit) { return unit.options.denormals_may_flush; })),
      first_(compile(first_assumptions(info_, policy_), Urgency::Foreground)),
      ignores_groups_(first_->code().ignores_groups && !has_required_size(info_)) {
  // The call that enqueues a hopeless kernel fails, which programs heed more than an event.
  private_bytes(*first_, 1, 1);
}

Assumptions Shader::first_assumptions(const abi::KernelInfo& info, Specializing policy) {
  return {.kind = {.local_size = info.required_group_size},
          .baseline = policy != Specializing::Never,
          .lazy = policy != Specializing::Never};
}

compiler::KernelRequest Shader::first_request(const pipe::Program& program, size_t kernel,
                                              const Target& target) {
  const abi::KernelInfo& info = program.info.kernels.at(kernel);
  return make_request(info, target, first_assumptions(info, policy_for(program)));
}

Specializing Shader::policy_for(const pipe::Program& program) {
  return common::specializing_for(program, util::setting("INDIUM_LLVMPIPE_SPECIALIZE"));
}

pipe::ShaderLimits Shader::limits() const {
  // Across a barrier a whole group's private variables exist at once, on every thread.
  constexpr uint64_t private_budget = 256 << 20;
  const KernelCode& code = first_->code();
  uint64_t items = max_group_size;
  while (code.has_barriers && items > 64 && code.private_bytes(items) > private_budget) items /= 2;
  if (has_required_size(info_))
    items = std::min<uint64_t>(volume(info_.required_group_size), max_group_size);
  return {.max_group_size = static_cast<uint32_t>(items),
          .preferred_group_multiple = std::min<uint32_t>(code.gang_width, items),
          .sub_group_size = code.sub_group_size,
          .private_size = code.private_per_item,
          // A lazy compile may have no machine code yet, whose variants may each spill.
          .stack_size = std::max<uint64_t>(code.stack_size, abi::max_alignment)};
}

uint64_t Shader::private_bytes(const Kernel& kernel, uint64_t group_items, uint64_t threads) const {
  // The system would grant more than it has, and kill the process when the kernel used it.
  const uint64_t limit = machine().memory / threads;
  const KernelCode& code = kernel.code();
  if (code.private_per_item > limit || code.private_bytes(group_items) > limit) {
    throw pipe::Error(pipe::Status::OutOfResources,
                      util::concat(info_.name, " needs too much private memory: ",
                                   code.private_per_item, " bytes for each work-item"));
  }
  return code.private_bytes(group_items);
}

Choice Shader::choose(abi::HiddenFields& grid, std::byte* block, MemoryTraits memory_traits,
                      bool group_size_is_chosen) {
  const KernelCode& code = first_->code();
  const Regrouping regrouping{code.gang_width, machine().threads, code.row_axis, code.tile_axis};
  const bool has_squares = ignores_groups_ && regroup_as_squares(grid, regrouping);
  const auto regroup_for_any_size = [&] {
    return ignores_groups_ && regroup(grid, regrouping, expected_ns(volume(grid.global_size)));
  };
  const bool any_size = !has_squares && regroup_for_any_size();
  // Programs time launches of growing grids to tune themselves, and a compile in each misleads
  // them.
  const bool size_will_last = ignores_groups_ || !group_size_is_chosen;
  Choice choice = choose_specialized(grid, block, any_size, memory_traits, size_will_last);
  if (choice.full == nullptr) {
    if (has_squares) regroup_for_any_size();
    choice.may_improve &= !has_squares;
    std::memcpy(block + info_.hidden_offset, &grid, sizeof grid);
    choice.full = &general(grid.enqueued_local_size == info_.required_group_size, memory_traits);
  }
  choice.edge = any_size || is_uniform(grid) ? choice.full : &general(false, memory_traits);
  return choice;
}

// Leaves the code null if there is none yet.
Choice Shader::choose_specialized(const abi::HiddenFields& grid, std::byte* block, bool any_size,
                                  MemoryTraits memory_traits, bool may_wait) {
  std::memcpy(block + info_.hidden_offset, &grid, sizeof grid);
  const bool offsets_matter = !any_size || !first_->code().is_complete;
  Specialization* found =
      find_specialization({.local_size = any_size ? abi::Extent3{} : grid.enqueued_local_size,
                           .memory_traits = memory_traits,
                           .zero_offsets = offsets_matter && grid.global_offset == abi::Extent3{}},
                          block);
  if (found == nullptr) return {};
  if (found->code() == nullptr && may_wait && (any_size || is_uniform(grid)) &&
      prefers_to_specialize(memory_traits))
    unless_it_fails(*found,
                    [&] { found->kernel.set(compile({found->kind}, Urgency::Foreground)); });
  Choice choice{.specialization = found};
  update(choice);
  return choice;
}

Choice Shader::improve(Choice choice, uint64_t busy_ns) {
  specialize_if_hot(*choice.specialization, *choice.full, choice.specialization->busy_ns + busy_ns);
  update(choice);
  return choice;
}

uint64_t Shader::expected_ns(uint64_t items) const {
  const float ns = ns_per_item_.load(std::memory_order_relaxed) * static_cast<float>(items);
  return ns > 0 && ns < 1e18F ? static_cast<uint64_t>(ns) : unknown_duration;
}

void Shader::record(const Choice& choice, const Trial* trial, uint64_t items, uint64_t busy_ns) {
  const float ns_per_item = static_cast<float>(busy_ns + 1) / static_cast<float>(items);
  ns_per_item_.store(ns_per_item, std::memory_order_relaxed);
  if (!choice.full->remarks().empty() && last_run_.exchange(choice.full) != choice.full)
    util::record_remarks(info_.name, choice.full->remarks());
  Specialization* candidate = choice.specialization;
  if (candidate == nullptr) return;
  if (candidate->alternative.get() != nullptr &&
      candidate->autotuner.record(trial, items, busy_ns)) {
    const auto [turn, lead, longest_ns] = candidate->autotuner.state();
    compiler::store_note(*program_, request_for({candidate->kind}),
                         util::encode(turn, lead, longest_ns));
  }
  if (!candidate->requested.load(std::memory_order_relaxed))
    specialize_if_hot(*candidate, *choice.full, candidate->busy_ns += busy_ns);
}

void Shader::specialize_if_hot(Specialization& specialization, const Kernel& running,
                               uint64_t busy_ns) {
  if (!specialization.requested.load(std::memory_order_relaxed) &&
      busy_ns > expected_compile_ns(specialization, running))
    common::compile_in_background(specialization.requested, start_thread,
                                  [shader = shared_from_this(), &specialization] {
                                    shader->specialize(specialization, Urgency::Background);
                                  });
}

compiler::KernelRequest Shader::request_for(const Assumptions& assumptions) const {
  return make_request(info_, target_, assumptions);
}

// Null for a miss in the cache when nothing more was asked for.
std::unique_ptr<const Kernel> Shader::compile(const Assumptions& assumptions,
                                              Urgency urgency) const {
  const compiler::Result<util::Bytes> result =
      compiler::compile_kernel(*program_, request_for(assumptions), urgency);
  if (result.ok)
    return std::make_unique<Kernel>(result.value, label(info_, assumptions), result.log);
  if (urgency == Urgency::CacheOnly) return nullptr;
  throw pipe::Error(pipe::Status::CompileFailed, result.log);
}

// A launch that must wait for the compiler may as well wait for the best code, unless the kernel
// keeps being launched in new ways.
bool Shader::prefers_to_specialize(MemoryTraits memory_traits) {
  constexpr unsigned most_awaited = 2;
  return !first_->can_run() && general_slot(false, memory_traits).get() == nullptr &&
         general_slot(true, memory_traits).get() == nullptr &&
         awaited_specializations_++ < most_awaited;
}

SetOnce<const Kernel>& Shader::general_slot(bool required_size, MemoryTraits memory_traits) {
  return general_[required_size][memory_traits.large_objects][memory_traits.overlapping_arguments];
}

const Kernel& Shader::general(bool required_size, MemoryTraits memory_traits) {
  if (first_->can_run() && required_size == has_required_size(info_) &&
      memory_traits == MemoryTraits{})
    return *first_;
  SetOnce<const Kernel>& kernel = general_slot(required_size, memory_traits);
  if (const Kernel* compiled = kernel.get()) return *compiled;
  const abi::Extent3 size = required_size ? info_.required_group_size : abi::Extent3{};
  return kernel.set(compile({.kind = {.local_size = size, .memory_traits = memory_traits},
                             .baseline = policy_ != Specializing::Never},
                            Urgency::Foreground));
}

// Null when specialisation is off, or there is no room for another.
Specialization* Shader::find_specialization(const LaunchKind& shape, const std::byte* block) {
  if (policy_ == Specializing::Never) return nullptr;
  return specializations_.find(info_, shape, block, [&](Specialization& fresh) {
    if (first_->code().is_complete && shape.local_size[0] == 0)
      fresh.general = &general(false, shape.memory_traits);
    specialize(fresh, policy_ == Specializing::Always ? Urgency::Foreground : Urgency::CacheOnly);
  });
}

// A variant that cannot be made is dropped for good. That costs only speed.
void Shader::unless_it_fails(Specialization& specialization,
                             const std::function<void()>& make) const {
  try {
    make();
  } catch (const std::exception& error) {
    if (policy_ == Specializing::Always) throw;
    specialization.requested = true;
    util::debug(util::Debug::Errors, "cannot specialise ", info_.name, ": ", error.what());
  }
}

void Shader::specialize(Specialization& specialization, Urgency urgency) const {
  unless_it_fails(specialization, [&] {
    if (specialization.code() == nullptr) {
      auto kernel = compile({specialization.kind}, urgency);
      if (!kernel) return;
      const Kernel& made = specialization.kernel.set(std::move(kernel));
      if (urgency == Urgency::Background && is_scalar(made) && made.code().is_tunable) {
        specialization.requested = false;  // Until it has proved hot enough for that too.
        return;
      }
    }
    if (specialization.code()->code().is_tunable) {
      auto alternative = compile({.kind = specialization.kind, .alternative = true}, urgency);
      if (!alternative) return;
      if (const auto note = compiler::load_note(*program_, request_for({specialization.kind}))) {
        Autotuner::State state;
        util::Reader reader(*note);
        reader(state.turn, state.lead, state.longest_ns);
        specialization.autotuner.resume(state);
      }
      specialization.alternative.set(std::move(alternative));
    }
    specialization.requested = true;
  });
}

}  // namespace indium::llvmpipe
