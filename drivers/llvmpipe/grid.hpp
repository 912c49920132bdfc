// A launch's work-groups, in the order of their linear IDs.
#pragma once

#include <algorithm>

#include "nir-lite/abi/launch_block.hpp"

namespace indium::llvmpipe {

// Throws pipe::Error when it does not fit in 64 bits.
uint64_t volume(const abi::Extent3& extent);

// How to cut the grid of a kernel that ignores groups.
struct Regrouping {
  uint32_t gang_width = 1;
  uint32_t threads = 1;
  unsigned row_axis = 0;
  unsigned tile_axis = 0;  // The same as the row's, for no tiles.
};

// Replaces the groups with long rows of whole gangs, or with stacks of rows a gang wide for tiles:
// enough to balance the threads, but none that takes much less than a microsecond. Returns false if
// the grid has too few whole gangs for that. It then gets a shape that does not depend on
// `expected_ns`, so that code can be specialised for it.
bool regroup(abi::HiddenFields& grid, const Regrouping& regrouping, uint64_t expected_ns);

// Cuts it into squares instead, if the kernel and the grid suit that. Only specialised code, whose
// gangs span several rows, runs those well.
bool regroup_as_squares(abi::HiddenFields& grid, const Regrouping& regrouping);

// Whether every group has the enqueued size.
bool is_uniform(const abi::HiddenFields& grid);

// Calls visit(first_group, local_size, count) for each run of groups of equal size, side by side
// along x, among the `count` groups that start at linear ID `first`.
template <typename Visit>
void for_each_run(const abi::HiddenFields& grid, uint64_t first, uint64_t count,
                  const Visit& visit) {
  const abi::Extent3& groups = grid.group_count;
  const abi::Extent3& full = grid.enqueued_local_size;
  const uint64_t full_per_row = grid.global_size[0] / full[0];
  const uint64_t row = first / groups[0];
  abi::Extent3 group = {first % groups[0], row % groups[1], row / groups[1]};

  while (count > 0) {
    abi::Extent3 size;
    for (size_t axis = 0; axis < size.size(); ++axis)
      size[axis] = std::min(full[axis], grid.global_size[axis] - group[axis] * full[axis]);
    const uint64_t length = group[0] < full_per_row ? std::min(count, full_per_row - group[0]) : 1;
    visit(group, size, length);

    count -= length;
    group[0] += length;
    for (size_t axis = 0; axis < 2 && group[axis] == groups[axis]; ++axis) {
      group[axis] = 0;
      ++group[axis + 1];
    }
  }
}

}  // namespace indium::llvmpipe
