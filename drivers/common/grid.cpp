#include "drivers/common/grid.hpp"
#include "nir-lite/abi/program_info.hpp"

#include <algorithm>
#include <cstring>

namespace indium::common {
namespace {

struct Cutter {
  const abi::HiddenFields& grid;
  const GroupBox& box;
  const abi::Extent3& most_groups;
  const std::function<void(const GridPart&)>& visit;
  GridPart part{};

  void cut(size_t axis) {
    const uint64_t size = grid.enqueued_local_size[axis];
    const uint64_t end = box.first[axis] + box.count[axis];
    const uint64_t whole_end = std::min(grid.global_size[axis] / size, end);
    for (uint64_t first = box.first[axis]; first < end; first += part.group_count[axis]) {
      const bool is_whole = first < whole_end;
      part.first_group[axis] = first;
      part.group_count[axis] = is_whole ? std::min(whole_end - first, most_groups[axis]) : 1;
      part.group_size[axis] = is_whole ? size : grid.global_size[axis] % size;
      if (axis == 0)
        visit(part);
      else
        cut(axis - 1);
    }
  }
};

}  // namespace

std::vector<uint32_t> sub_group_sizes(uint32_t width) {
  std::vector<uint32_t> sizes = {width};
  for (uint32_t size = abi::least_gpu_sub_group; size < width; size *= 2) sizes.push_back(size);
  return sizes;
}

abi::HiddenFields hidden_fields(util::ByteView launch_block) {
  abi::HiddenFields fields{};
  std::memcpy(&fields, launch_block.last(sizeof fields).data(), sizeof fields);
  return fields;
}

GroupBox next_groups(const abi::HiddenFields& grid, uint64_t taken, uint64_t most) {
  GroupBox box{};
  for (size_t axis = 0; axis < box.first.size(); ++axis) {
    const uint64_t length = grid.group_count[axis];
    box.first[axis] = taken % length;
    box.count[axis] = std::min(length - box.first[axis], most);
    taken /= length;
    most = box.count[axis] == length ? most / length : 1;
  }
  return box;
}

void for_each_part(const abi::HiddenFields& grid, const GroupBox& box,
                   const abi::Extent3& most_groups,
                   const std::function<void(const GridPart&)>& visit) {
  Cutter{grid, box, most_groups, visit}.cut(2);
}

}  // namespace indium::common
