#include "drivers/llvmpipe/grid.hpp"

#include <bit>

#include "pipe/error.hpp"
#include "util/bytes.hpp"

namespace indium::llvmpipe {
namespace {

abi::Extent3 stack_of_rows(const abi::Extent3& global, uint64_t rows) {
  const auto [width, height, depth] = global;
  return rows <= height ? abi::Extent3{width, rows, 1}
                        : abi::Extent3{width, height, std::min(depth, rows / height)};
}

// A few work-items are spread over the threads, since code written for CPUs gives each a long loop.
// Narrow rows are stacked, so that a gang can span several.
abi::Extent3 small_group(const abi::Extent3& global, uint32_t gang_width, uint32_t threads) {
  const uint64_t width = global[0];
  const uint64_t per_thread = std::bit_floor(util::divide_up(volume(global), threads));
  if (per_thread < width) return {per_thread, 1, 1};
  const uint64_t rows = std::max(gang_width >> std::countr_zero(width), 8U);
  return stack_of_rows(global, std::min(rows, per_thread / width));
}

abi::Extent3 wide_group(const abi::Extent3& global, uint32_t gang_width, uint64_t pieces) {
  constexpr uint64_t longest_row = 16384;  // nir-lite takes a local size to fit in 15 bits.
  const uint64_t width = global[0];
  const uint64_t items = std::clamp<uint64_t>(volume(global) / pieces, gang_width, longest_row);
  if (width <= items) return stack_of_rows(global, items / width);

  // Another variant of the kernel may have wider gangs.
  const uint64_t multiple =
      std::max<uint64_t>(std::bit_floor(std::min<uint64_t>(items, 256)), gang_width);
  const uint64_t length = util::divide_up(width, util::divide_up(width, items));
  return {std::min(width, util::align_up(length, multiple)), 1, 1};
}

}  // namespace

uint64_t volume(const abi::Extent3& extent) {
  uint64_t product = 1;
  for (const uint64_t size : extent) {
    if (__builtin_mul_overflow(product, size, &product))
      throw pipe::Error(pipe::Status::OutOfResources, "the grid has too many work-items");
  }
  return product;
}

bool has_whole_gangs(const abi::HiddenFields& grid, uint32_t gang_width, uint32_t threads) {
  return grid.global_size[0] >= gang_width && volume(grid.global_size) / gang_width >= threads;
}

void recut(abi::HiddenFields& grid, uint32_t gang_width, uint32_t threads, uint64_t expected_ns) {
  const uint64_t pieces = std::clamp<uint64_t>(expected_ns / 1000, 4 * threads, 128 * threads);
  const abi::Extent3 size = has_whole_gangs(grid, gang_width, threads)
                                ? wide_group(grid.global_size, gang_width, pieces)
                                : small_group(grid.global_size, gang_width, threads);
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
