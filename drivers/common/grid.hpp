// Cuts a launch into grids that a GPU can run.
#pragma once

#include <functional>

#include "pipe/batch.hpp"

namespace indium::common {

// A box of groups that all have one size.
struct GridPart {
  abi::Extent3 first_group;
  abi::Extent3 group_count;
  abi::Extent3 group_size;

  uint64_t items_per_group() const { return group_size[0] * group_size[1] * group_size[2]; }
  uint64_t groups() const { return group_count[0] * group_count[1] * group_count[2]; }
};

struct GridLimits {
  abi::Extent3 most_groups;
  uint64_t most_items = UINT64_MAX;  // In all three dimensions. At least a group.
};

abi::HiddenFields hidden_fields(util::ByteView launch_block);

// The smaller groups at the end of an axis are parts of their own.
void for_each_part(const abi::HiddenFields& grid, const GridLimits& limits,
                   const std::function<void(const GridPart&)>& visit);

}  // namespace indium::common
