#include "drivers/common/grid.hpp"

#include <algorithm>
#include <cstring>

namespace indium::common {
namespace {

struct Cutter {
  const abi::HiddenFields& grid;
  const std::function<void(const GridPart&)>& visit;
  abi::Extent3 most_groups{};
  GridPart part{};

  void cut(size_t axis) {
    const uint64_t size = grid.enqueued_local_size[axis];
    const uint64_t whole_groups = grid.global_size[axis] / size;
    for (uint64_t first = 0; first < grid.group_count[axis]; first += part.group_count[axis]) {
      const bool is_whole = first < whole_groups;
      part.first_group[axis] = first;
      part.group_count[axis] = is_whole ? std::min(whole_groups - first, most_groups[axis]) : 1;
      part.group_size[axis] = is_whole ? size : grid.global_size[axis] % size;
      if (axis == 0)
        visit(part);
      else
        cut(axis - 1);
    }
  }
};

}  // namespace

abi::HiddenFields hidden_fields(util::ByteView launch_block) {
  abi::HiddenFields fields{};
  std::memcpy(&fields, launch_block.last(sizeof fields).data(), sizeof fields);
  return fields;
}

void for_each_part(const abi::HiddenFields& grid, const GridLimits& limits,
                   const std::function<void(const GridPart&)>& visit) {
  Cutter cutter{grid, visit};
  uint64_t room =
      limits.most_items / GridPart{.group_size = grid.enqueued_local_size}.items_per_group();
  for (size_t axis = 0; axis < cutter.most_groups.size(); ++axis) {
    cutter.most_groups[axis] = std::min({limits.most_groups[axis], grid.group_count[axis], room});
    room /= cutter.most_groups[axis];
  }
  cutter.cut(2);
}

}  // namespace indium::common
