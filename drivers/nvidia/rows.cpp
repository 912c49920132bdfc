#include "drivers/nvidia/rows.hpp"

#include <algorithm>
#include <cstring>

namespace indium::nvidia {

Move Move::merged() const {
  Move move = *this;
  auto& [width, rows, slices] = move.extent;
  const auto merge_rows = [&] {
    if (move.destination.row_pitch != move.extent[0] || move.source.row_pitch != move.extent[0])
      return;
    move.extent[0] *= move.extent[1];
    move.extent[1] = 1;
  };
  merge_rows();
  if (rows == 1) {
    move.destination.row_pitch = destination.slice_pitch;
    move.source.row_pitch = source.slice_pitch;
  }
  if (destination.slice_pitch == move.destination.row_pitch * rows &&
      source.slice_pitch == move.source.row_pitch * rows) {
    rows *= slices;
    slices = 1;
    merge_rows();
  }
  return move;
}

void Move::run_on_host() const {
  for (uint64_t z = 0; z < extent[2]; ++z)
    for (uint64_t y = 0; y < extent[1]; ++y)
      std::memcpy(destination.row(y, z), source.row(y, z), extent[0]);
}

void Move::enqueue(cuda::Stream stream) const {
  const bool by_row =
      extent[1] == 1 || std::max(destination.row_pitch, source.row_pitch) > INT32_MAX;
  for (uint64_t z = 0; z < extent[2]; ++z) {
    for (uint64_t y = 0; y < (by_row ? extent[1] : 1); ++y) {
      const uint64_t to = destination.from({0, y, z}).address;
      const uint64_t from = source.from({0, y, z}).address;
      const cuda::Copy2D slice{.source = {.address = from, .pitch = source.row_pitch},
                               .destination = {.address = to, .pitch = destination.row_pitch},
                               .width = extent[0],
                               .height = extent[1]};
      cuda::check(by_row ? cuda::api().copy(to, from, extent[0], stream)
                         : cuda::api().copy_2d(&slice, stream),
                  "copy memory");
    }
  }
}

}  // namespace indium::nvidia
