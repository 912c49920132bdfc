#include "drivers/llvmpipe/grid.hpp"

#include "pipe/error.hpp"
#include "util/bytes.hpp"

namespace indium::llvmpipe {

uint64_t volume(const abi::Extent3& extent) {
  uint64_t product = 1;
  for (const uint64_t size : extent) {
    if (__builtin_mul_overflow(product, size, &product))
      throw pipe::Error(pipe::Status::OutOfResources, "the grid has too many work-items");
  }
  return product;
}

void recut_into_rows(abi::HiddenFields& grid, uint32_t gang_width, uint64_t pieces) {
  constexpr uint64_t longest_row = 16384;
  const auto [width, height, depth] = grid.global_size;
  const uint64_t items =
      std::clamp<uint64_t>(volume(grid.global_size) / pieces, gang_width, longest_row);

  abi::Extent3 size = {width, 1, 1};
  if (width > items) {
    const uint64_t pieces_per_row = util::divide_up(width, items);
    size[0] = std::min(width, util::align_up(util::divide_up(width, pieces_per_row), gang_width));
  } else if (width < gang_width || width % gang_width == 0) {
    // Stacking short rows saves calls, and gives a gang the chance to span several narrow ones.
    size[1] = std::min(height, items / width);
    size[2] = size[1] == height ? std::min(depth, items / (width * height)) : 1;
  }

  grid.enqueued_local_size = size;
  for (size_t axis = 0; axis < size.size(); ++axis)
    grid.group_count[axis] = util::divide_up(grid.global_size[axis], size[axis]);
}

bool is_uniform(const abi::HiddenFields& grid) {
  for (size_t axis = 0; axis < grid.global_size.size(); ++axis) {
    if (grid.group_count[axis] * grid.enqueued_local_size[axis] != grid.global_size[axis])
      return false;
  }
  return true;
}

}  // namespace indium::llvmpipe
