#include "drivers/common/shader.hpp"

#include <algorithm>

#include "drivers/common/exit_guard.hpp"
#include "drivers/common/grid.hpp"
#include "util/debug.hpp"

#include "util/profile.hpp"
#include "util/system.hpp"
#include "util/thread.hpp"

namespace indium::common {
namespace {

using compiler::Urgency;

// A launch adds its work-items to the heat of its kind, within these bounds. So 256 small launches
// make it hot, or four large ones.
constexpr uint64_t hot = 1 << 24;
constexpr uint64_t least_heat = hot / 256;
constexpr uint64_t most_heat = hot / 4;
// Code for any image format is several times as slow, so one launch of a modest size is enough.
constexpr uint64_t image_weight = 64;
// A longer kernel has little to gain, and a vendor's assembler may take minutes over it.
constexpr size_t longest_code = 256 << 10;

bool start_thread(const char* name, std::function<void()> body) {
  constexpr size_t stack_size = 8 << 20;  // A vendor's assembler may run on it.
  return util::start_thread(name, stack_size, std::move(body));
}

bool has_images(const abi::KernelInfo& info) {
  return std::ranges::count(info.args, abi::ArgKind::Image, &abi::KernelArg::kind) != 0;
}

// Compilers keep the subnormals that they fold, so code that flushes is never replaced.
std::string_view specializing_setting(const ShaderLoader& loader) {
  const std::string_view setting = util::setting("INDIUM_GPU_SPECIALIZE");
  return loader.flushes_subnormals() && setting != "never" ? "always" : setting;
}

uint64_t items_in(const abi::Extent3& size) {
  return GridPart{.group_size = size}.items_per_group();
}

LaunchKind shape_of(const pipe::Launch& launch, const abi::HiddenFields& grid) {
  LaunchKind shape{.local_size = grid.enqueued_local_size,
                   .memory_traits = {.overlapping_arguments = launch.arguments_overlap},
                   .zero_offsets = grid.global_offset == abi::Extent3{}};
  for (size_t axis = 0; axis < grid.global_size.size(); ++axis)
    if (grid.global_size[axis] % grid.enqueued_local_size[axis] != 0) shape.local_size = {};
  return shape;
}

util::Bytes noted(const abi::KernelInfo& kernel, compiler::Result<util::Bytes> result) {
  if (result.ok) util::record_remarks(kernel.name, result.log);
  return compiled(std::move(result));
}

}  // namespace

Shader::Shader(ShaderLoader& loader, std::shared_ptr<const pipe::Program> program, size_t kernel)
    : loader_(loader),
      program_(std::move(program)),
      info_(program_->info.kernels.at(kernel)),
      has_images_(has_images(info_)),
      specializing_(specializing_for(*program_, specializing_setting(loader))),
      history_(info_) {}

std::unique_ptr<pipe::Shader> Shader::make_ordinary() {
  util::Bytes code =
      noted(info_, compiler::compile_kernel(*program_, loader_.request(info_.name, {})));
  if (specializing_ == Specializing::WhenHot && !has_images_ && code.size() > longest_code)
    specializing_ = Specializing::Never;
  return loader_.load(info_, std::move(code));
}

const pipe::Shader& Shader::choose(const pipe::Launch& launch, const abi::HiddenFields& grid) {
  if (specializing_ == Specializing::Never) return general(launch.arguments_overlap);
  Specialization* found = specializations_.find(
      info_, shape_of(launch, grid), launch.block.data(), [&](Specialization& fresh) {
        specialize(fresh, specializing_ == Specializing::Always ? Urgency::Foreground
                                                                : Urgency::CacheOnly);
      });
  if (found == nullptr) return general(launch.arguments_overlap);
  if (const pipe::Shader* code = found->code.get()) return *code;
  if (!found->requested.load(std::memory_order_relaxed)) specialize_if_hot(*found, grid);
  return general(launch.arguments_overlap);
}

const pipe::Shader& Shader::general(bool overlapping_arguments) {
  if (!overlapping_arguments) return *ordinary_;
  if (const pipe::Shader* code = overlapping_.get()) return *code;
  const Variant variant{.overlapping_arguments = true, .group_items = limits().max_group_size};
  return overlapping_.set(loader_.load(
      info_,
      noted(info_, compiler::compile_kernel(*program_, loader_.request(info_.name, variant)))));
}

// A variant that cannot be made is dropped for good. That costs only speed.
void Shader::specialize(Specialization& specialization, Urgency urgency) {
  try {
    const LaunchKind& kind = specialization.kind;
    compiler::KernelRequest request = loader_.request(
        info_.name, {.local_size = kind.local_size,
                     .overlapping_arguments = kind.memory_traits.overlapping_arguments});
    request.known_words = kind.words;
    compiler::Result<util::Bytes> result = compiler::compile_kernel(*program_, request, urgency);
    if (!result.ok && urgency == Urgency::CacheOnly) return;
    const auto finish = [&] { load(specialization, noted(info_, std::move(result))); };
    if (urgency == Urgency::Background)
      unless_exiting(finish);
    else
      finish();
  } catch (const std::exception& error) {
    if (specializing_ == Specializing::Always) throw;
    util::debug(util::Debug::Errors, "cannot specialise ", info_.name, ": ", error.what());
  }
  specialization.requested = true;
}

void Shader::load(Specialization& specialization, util::Bytes code) {
  std::unique_ptr<pipe::Shader> loaded = loader_.load(info_, std::move(code));
  const abi::Extent3& size = specialization.kind.local_size;
  // It may have taken more registers than its groups leave it.
  if (loaded->limits().max_group_size < (size[0] != 0 ? items_in(size) : limits().max_group_size))
    return;
  specialization.code.set(std::move(loaded));
  util::debug(util::Debug::Cache, "specialised ", info_.name);
}

void Shader::specialize_if_hot(Specialization& specialization, const abi::HiddenFields& grid) {
  const uint64_t heat = std::clamp(items_in(grid.global_size), least_heat, most_heat);
  if ((specialization.heat += heat * (has_images_ ? image_weight : 1)) < hot) return;
  compile_in_background(specialization.requested, start_thread,
                        [shader = shared_from_this(), &specialization]() mutable {
                          shader->specialize(specialization, Urgency::Background);
                          // It may be the last reference, and freeing code is a call of the driver.
                          unless_exiting([&] { shader.reset(); });
                        });
}

}  // namespace indium::common
