#include "frontend/core/kernel.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace indium::core {
namespace {

bool same_signature(const abi::KernelInfo& a, const abi::KernelInfo& b) {
  return std::ranges::equal(a.args, b.args, [](const abi::KernelArg& x, const abi::KernelArg& y) {
    return x.kind == y.kind && x.offset == y.offset && x.size == y.size &&
           x.image_kind == y.image_kind && x.access == y.access && x.is_pipe == y.is_pipe;
  });
}

}  // namespace

bool Arguments::all_set() const {
  return std::ranges::none_of(
      bindings, [](const Binding& binding) { return std::holds_alternative<Unset>(binding); });
}

const Executable& first_executable(const Builds& builds) {
  for (const std::shared_ptr<const Build>& build : builds)
    if (build->executable) return *build->executable;
  fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
}

Kernel::Kernel(Program& program, std::string_view name)
    : program_(share(program)),
      pin_(program.pin()),
      builds_(program.builds()),
      codes_(builds_.size()) {
  first_executable(builds_);
  bool is_everywhere = true;
  for (size_t i = 0; i < codes_.size(); ++i) {
    const Build& build = *builds_[i];
    if (!build.executable) continue;
    const std::span<const abi::KernelInfo> kernels = build.executable->kernels();
    const auto found = std::ranges::find(kernels, name, &abi::KernelInfo::name);
    if (found == kernels.end() || (info_ && !same_signature(*info_, *found))) {
      is_everywhere = false;
      continue;
    }
    codes_[i] = {build.executable.get(), static_cast<size_t>(found - kernels.begin())};
    info_ = &*found;
  }
  if (!info_) throw Error(CL_INVALID_KERNEL_NAME, util::concat("no kernel is named '", name, "'"));
  require(is_everywhere, CL_INVALID_KERNEL_DEFINITION, "the kernel differs between devices");
  arguments.block.resize(info_->launch_block_size());
  arguments.bindings.resize(info_->args.size());
}

void Kernel::expect_launch() const {
  for (const KernelCode& code : codes_)
    if (code.executable) code.executable->prefetcher().created(code.index);
}

const KernelCode* Kernel::find_code(const Device& device) const {
  const int index = index_of_nearest(program_->devices(), device);
  return index >= 0 && codes_[index].executable ? &codes_[index] : nullptr;
}

const KernelCode& Kernel::code(const Device& device) const {
  const KernelCode* found = find_code(device);
  require(found, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the device");
  return *found;
}

}  // namespace indium::core
