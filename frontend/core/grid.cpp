#include "frontend/core/grid.hpp"

#include <algorithm>

namespace indium::core {
namespace {

// Larger groups gain nothing, and balance worse.
constexpr uint64_t largest_cpu_choice = 1024;
constexpr uint64_t largest_gpu_choice = 256;
constexpr uint64_t groups_per_compute_unit = 4;

bool divides(const abi::Extent3& local, const abi::Extent3& global) {
  return global[0] % local[0] == 0 && global[1] % local[1] == 0 && global[2] % local[2] == 0;
}

// The largest multiple of `step` up to `limit` that divides `size`, or 0.
uint64_t largest_divisor(uint64_t size, uint64_t limit, uint64_t step = 1) {
  if (size % step != 0) return 0;
  uint64_t divisor = std::min(size, limit) / step * step;
  while (divisor != 0 && size % divisor != 0) divisor -= step;
  return divisor;
}

// Work-items that are neighbours in x share vector lanes, so x is served first.
uint64_t choose_width(uint64_t size, uint64_t budget, const pipe::ShaderLimits& limits,
                      bool must_divide) {
  const uint64_t multiple = limits.preferred_group_multiple;
  if (size <= budget) return size;
  if (const uint64_t width = largest_divisor(size, budget, multiple)) return width;
  if (const uint64_t width = largest_divisor(size, budget); width >= multiple) return width;
  if (!must_divide && budget >= multiple) return budget / multiple * multiple;
  return largest_divisor(size, limits.max_group_size);
}

abi::Extent3 choose(const abi::Extent3& global, const pipe::ShaderLimits& limits,
                    const pipe::Caps& caps, bool must_divide) {
  const uint64_t fair_share = volume(global) / (caps.compute_units * groups_per_compute_unit);
  const uint64_t budget = std::min({std::max<uint64_t>(fair_share, limits.preferred_group_multiple),
                                    caps.is_cpu ? largest_cpu_choice : largest_gpu_choice,
                                    uint64_t{limits.max_group_size}});
  abi::Extent3 local{choose_width(global[0], budget, limits, must_divide), 1, 1};
  const auto room = [&] { return std::max<uint64_t>(budget / volume(local), 1); };
  local[1] = largest_divisor(global[1], room());
  local[2] = largest_divisor(global[2], std::min<uint64_t>(room(), caps.max_group_depth));
  return local;
}

void check(const abi::Extent3& local, const Grid& grid, const KernelCode& code,
           const pipe::ShaderLimits& limits, const pipe::Caps& caps) {
  const abi::KernelInfo& info = code.info();
  require(volume(local) != 0, CL_INVALID_WORK_GROUP_SIZE, "the local size is zero");
  require(info.required_group_size[0] == 0 || local == info.required_group_size,
          CL_INVALID_WORK_GROUP_SIZE, "the local size is not the kernel's reqd_work_group_size");
  require(std::ranges::max(local) <= caps.max_group_size && local[2] <= caps.max_group_depth,
          CL_INVALID_WORK_ITEM_SIZE, "a local size is above CL_DEVICE_MAX_WORK_ITEM_SIZES");
  require(volume(local) <= limits.max_group_size, CL_INVALID_WORK_GROUP_SIZE,
          "the product of the local sizes is above CL_KERNEL_WORK_GROUP_SIZE");
  require(!code.executable->needs_uniform_groups() || divides(local, grid.global),
          CL_INVALID_WORK_GROUP_SIZE, "the local size does not divide the global size");
  require(
      info.required_sub_group_count == 0 ||
          util::divide_up(volume(local), limits.sub_group_size) == info.required_sub_group_count,
      CL_INVALID_WORK_GROUP_SIZE, "the kernel requires another number of sub-groups");
}

}  // namespace

bool Grid::is_uniform() const { return !local || volume(*local) == 0 || divides(*local, global); }

uint64_t volume(const abi::Extent3& extent) {
  return saturating_multiply(saturating_multiply(extent[0], extent[1]), extent[2]);
}

abi::Extent3 resolve_local_size(const Grid& grid, const KernelCode& code, const Device& device) {
  const abi::KernelInfo& info = code.info();
  const pipe::ShaderLimits limits = code.limits();
  abi::Extent3 local{1, 1, 1};
  if (grid.local)
    local = *grid.local;
  else if (info.required_group_size[0] != 0)
    local = info.required_group_size;
  else if (info.required_sub_group_count != 0)
    local[0] = uint64_t{info.required_sub_group_count} * limits.sub_group_size;
  else if (!grid.empty())
    local = choose(grid.global, limits, device.caps(), code.executable->needs_uniform_groups());
  check(local, grid, code, limits, device.caps());
  return local;
}

}  // namespace indium::core
