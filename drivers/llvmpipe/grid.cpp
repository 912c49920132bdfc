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

constexpr uint64_t tile_side = 16;

abi::Extent3 tile(const Regrouping& regrouping, uint64_t width) {
  abi::Extent3 size{1, 1, 1};
  size[regrouping.row_axis] = width;
  size[regrouping.tile_axis] = tile_side;
  return size;
}

bool has_tiles(const abi::HiddenFields& grid, const Regrouping& regrouping, uint64_t width) {
  const abi::Extent3& global = grid.global_size;
  return regrouping.tile_axis != regrouping.row_axis && global[regrouping.row_axis] >= width &&
         global[regrouping.tile_axis] >= tile_side &&
         volume(global) / (width * tile_side) >= uint64_t{4} * regrouping.threads;
}

void set_group_size(abi::HiddenFields& grid, const abi::Extent3& size) {
  grid.enqueued_local_size = size;
  for (size_t axis = 0; axis < size.size(); ++axis)
    grid.group_count[axis] = util::divide_up(grid.global_size[axis], size[axis]);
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

bool regroup(abi::HiddenFields& grid, const Regrouping& regrouping, uint64_t expected_ns) {
  const auto [gang_width, threads, row_axis, tile_axis] = regrouping;
  abi::Extent3 global = grid.global_size;
  std::swap(global[0], global[row_axis]);
  const uint64_t pieces = std::clamp<uint64_t>(expected_ns / 1000, 4 * threads, 128 * threads);
  const bool has_whole_gangs = global[0] >= gang_width && volume(global) / gang_width >= threads;
  abi::Extent3 size = has_whole_gangs ? wide_group(global, gang_width, pieces)
                                      : small_group(global, gang_width, threads);
  std::swap(size[0], size[row_axis]);
  if (has_whole_gangs && has_tiles(grid, regrouping, std::max<uint64_t>(gang_width, tile_side)))
    size = tile(regrouping, std::max<uint64_t>(gang_width, tile_side));
  set_group_size(grid, size);
  return has_whole_gangs;
}

bool regroup_as_squares(abi::HiddenFields& grid, const Regrouping& regrouping) {
  // A general variant runs the ragged edges, slowly.
  const auto is_tidy = [&](unsigned axis) {
    return grid.global_size[axis] % tile_side == 0 || grid.global_size[axis] > 64 * tile_side;
  };
  if (!has_tiles(grid, regrouping, tile_side) || !is_tidy(regrouping.row_axis) ||
      !is_tidy(regrouping.tile_axis))
    return false;
  set_group_size(grid, tile(regrouping, tile_side));
  return true;
}

bool is_uniform(const abi::HiddenFields& grid) {
  for (size_t axis = 0; axis < grid.global_size.size(); ++axis) {
    if (grid.group_count[axis] * grid.enqueued_local_size[axis] != grid.global_size[axis])
      return false;
  }
  return true;
}

}  // namespace indium::llvmpipe
