// Cuts a launch into grids that a GPU can run.
#pragma once

#include <functional>

#include "pipe/batch.hpp"

namespace indium::common {

struct GroupBox {
  abi::Extent3 first;
  abi::Extent3 count;

  uint64_t groups() const { return count[0] * count[1] * count[2]; }
};

// A box of groups that all have one size.
struct GridPart {
  abi::Extent3 first_group;
  abi::Extent3 group_count;
  abi::Extent3 group_size;

  uint64_t items_per_group() const { return group_size[0] * group_size[1] * group_size[2]; }
  uint64_t groups() const { return group_count[0] * group_count[1] * group_count[2]; }
};

// For Caps: the hardware's size, and the smaller ones that the compiler makes of it.
std::vector<uint32_t> sub_group_sizes(uint32_t width);

abi::HiddenFields hidden_fields(util::ByteView launch_block);

inline GroupBox all_groups(const abi::HiddenFields& grid) { return {{}, grid.group_count}; }
inline uint64_t items_per_group(const abi::HiddenFields& grid) {
  return GridPart{.group_size = grid.enqueued_local_size}.items_per_group();
}

// The largest box of at most `most` groups that follows the first `taken`, in their linear order.
GroupBox next_groups(const abi::HiddenFields& grid, uint64_t taken, uint64_t most);

// The smaller groups at the end of an axis are parts of their own.
void for_each_part(const abi::HiddenFields& grid, const GroupBox& box,
                   const abi::Extent3& most_groups,
                   const std::function<void(const GridPart&)>& visit);

}  // namespace indium::common
