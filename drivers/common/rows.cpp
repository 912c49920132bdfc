#include "drivers/common/rows.hpp"

#include <algorithm>
#include <cstring>

namespace indium::common {

Rows rows_of(const pipe::Location& place) {
  return {place.offset + (place.resource ? place.resource->address() : 0), place.row_pitch,
          place.slice_pitch};
}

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

std::optional<Move> Move::piece(uint64_t index, uint64_t most_bytes) const {
  if (size() == 0) return std::nullopt;
  const uint64_t width = std::min(extent[0], most_bytes);
  const abi::Extent3 step = {width, most_bytes / width, 1};
  abi::Extent3 origin{};
  abi::Extent3 part{};
  for (size_t axis = 0; axis < origin.size(); ++axis) {
    const uint64_t count = util::divide_up(extent[axis], step[axis]);
    origin[axis] = index % count * step[axis];
    part[axis] = std::min(step[axis], extent[axis] - origin[axis]);
    index /= count;
  }
  if (index != 0) return std::nullopt;
  return Move{destination.from(origin), source.from(origin), part};
}

void Move::run_on_host() const {
  for (uint64_t z = 0; z < extent[2]; ++z)
    for (uint64_t y = 0; y < extent[1]; ++y)
      std::memcpy(destination.row(y, z), source.row(y, z), extent[0]);
}

Move move_of(const pipe::Copy& copy) {
  return Move{rows_of(copy.destination), rows_of(copy.source), copy.extent}.merged();
}

Move move_of(const pipe::Fill& fill) {
  const Rows rows = rows_of(fill.destination);
  return Move{rows, rows, fill.extent}.merged();
}

}  // namespace indium::common
