#include "frontend/check/work_items.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/abi/checks.hpp"
#include "util/text.hpp"

namespace indium::check {
namespace {

uint64_t volume(const abi::Extent3& size) { return size[0] * size[1] * size[2]; }

abi::Extent3 id_in(const abi::Extent3& size, uint64_t linear) {
  return {linear % size[0], linear / size[0] % size[1], linear / size[0] / size[1]};
}

}  // namespace

WorkItems::WorkItems(const abi::HiddenFields& grid, uint32_t checks)
    : grid_(grid),
      counts_by_groups_((checks & abi::checks_of_groups) != 0),
      group_shift_(std::bit_width(volume(grid.enqueued_local_size) - 1)) {}

abi::Extent3 WorkItems::group_extent(const abi::Extent3& group) const {
  abi::Extent3 size = grid_.enqueued_local_size;
  for (size_t axis = 0; axis < size.size(); ++axis)
    size[axis] = std::min(size[axis], grid_.global_size[axis] - group[axis] * size[axis]);
  return size;
}

uint64_t WorkItems::size_of_group(uint64_t group) const {
  return volume(group_extent(id_in(grid_.group_count, group)));
}

bool WorkItems::numbers_fit(unsigned bits) const {
  return volume(grid_.group_count) <= uint64_t{1} << (bits - group_shift_);
}

// Without the global offset.
abi::Extent3 WorkItems::position(uint64_t item) const {
  if (!counts_by_groups_) return id_in(grid_.global_size, item);
  const abi::Extent3 group = id_in(grid_.group_count, group_of(item));
  abi::Extent3 id = id_in(group_extent(group), place_in_group(item));
  for (size_t axis = 0; axis < id.size(); ++axis)
    id[axis] += group[axis] * grid_.enqueued_local_size[axis];
  return id;
}

std::string WorkItems::text(const abi::Extent3& id) const {
  std::string text;
  for (size_t axis = 0; axis < grid_.work_dim; ++axis)
    text += util::concat(axis == 0 ? "(" : ", ", id[axis]);
  return text + ')';
}

std::string WorkItems::name(uint64_t item) const {
  abi::Extent3 id = position(item);
  for (size_t axis = 0; axis < id.size(); ++axis) id[axis] += grid_.global_offset[axis];
  return "work-item " + text(id);
}

std::string WorkItems::full_name(uint64_t item) const {
  abi::Extent3 local = position(item), group{};
  for (size_t axis = 0; axis < local.size(); ++axis) {
    group[axis] = local[axis] / grid_.enqueued_local_size[axis];
    local[axis] %= grid_.enqueued_local_size[axis];
  }
  return util::concat(name(item), ", which is ", text(local), " of group ", text(group), ',');
}

}  // namespace indium::check
