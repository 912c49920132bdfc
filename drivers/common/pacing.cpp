#include "drivers/common/pacing.hpp"

#include <algorithm>
#include <cstring>

#include "drivers/common/grid.hpp"

namespace indium::common {
namespace {

// With fewer lanes than this on each compute unit, a piece would end no sooner.
constexpr uint64_t fewest_lanes_per_unit = 128;
// A launch's later groups may have more to do than those that were timed.
constexpr uint64_t most_growth = 4;

// The idle lanes of a wave take as long as the others.
uint64_t lanes_per_group(const pipe::Launch& launch) {
  return util::align_up(items_per_group(hidden_fields(launch.block)),
                        launch.shader->limits().preferred_group_multiple);
}

}  // namespace

LaunchHistory::LaunchHistory(const abi::KernelInfo& info) {
  for (const abi::KernelArg& arg : info.args) {
    if (arg.kind != abi::ArgKind::Value) continue;
    for (uint32_t start = 0; start < arg.size; start += sizeof(uint32_t))
      words_.push_back(
          {arg.offset + start, std::min<uint32_t>(arg.size - start, sizeof(uint32_t))});
  }
}

Workload LaunchHistory::workload_of(const pipe::Launch& launch) const {
  const uint64_t groups = all_groups(hidden_fields(launch.block)).groups();
  Workload workload{.amounts = {groups * lanes_per_group(launch)}, .local_size = launch.local_size};
  for (const auto [offset, size] : words_) {
    int32_t word = 0;
    std::memcpy(&word, &launch.block[offset], size);
    workload.amounts.push_back(std::abs(int64_t{word}));
  }
  return workload;
}

std::optional<uint64_t> LaunchHistory::expected_ns(const Workload& workload) const {
  const std::lock_guard lock(mutex_);
  // A driver may refuse more local memory, and with it all that shares the submission.
  if (last_.amounts.empty() || workload.local_size > last_.local_size) return std::nullopt;
  auto ns = static_cast<double>(last_ns_ + 1);
  for (size_t index = 0; index < last_.amounts.size() && ns <= submission_ns; ++index) {
    ns *= std::max(1.0, (static_cast<double>(workload.amounts[index]) + 1) /
                            (static_cast<double>(last_.amounts[index]) + 1));
  }
  return ns <= submission_ns ? std::optional(static_cast<uint64_t>(ns)) : std::nullopt;
}

void LaunchHistory::record(Workload workload, uint64_t ns) {
  const std::lock_guard lock(mutex_);
  last_ = std::move(workload);
  last_ns_ = ns;
}

PacedLaunch::PacedLaunch(LaunchHistory& history, const pipe::Launch& launch, uint32_t compute_units)
    : history_(history),
      workload_(history.workload_of(launch)),
      expected_ns_(history.expected_ns(workload_)) {
  const abi::HiddenFields grid = hidden_fields(launch.block);
  fewest_groups_ = util::divide_up(compute_units * fewest_lanes_per_unit, lanes_per_group(launch));
  unmeasured_groups_ = all_groups(grid).groups();
  next_groups_ = expected_ns_ ? unmeasured_groups_ : fewest_groups_;
}

void PacedLaunch::measured(uint64_t groups, uint64_t ns) {
  total_ns_ += ns;
  unmeasured_groups_ -= groups;
  if (unmeasured_groups_ == 0) return history_.record(std::move(workload_), total_ns_);
  // The end of a row of groups may be too short a piece to tell anything.
  if (groups < fewest_groups_ && ns < submission_ns) return;
  const auto fitting = static_cast<uint64_t>(
      std::min(static_cast<double>(groups) * submission_ns / static_cast<double>(ns + 1),
               static_cast<double>(std::max(next_groups_, most_growth * groups))));
  next_groups_ = std::max(fitting, fewest_groups_);
}

}  // namespace indium::common
