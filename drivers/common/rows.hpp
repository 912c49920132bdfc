// Boxes of bytes, at addresses of the host or of a GPU.
#pragma once

#include <optional>

#include "pipe/batch.hpp"

namespace indium::common {

struct Rows {
  uint64_t address = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  Rows from(const abi::Extent3& origin) const {
    return {address + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch, row_pitch,
            slice_pitch};
  }
  std::byte* at(const abi::Extent3& point) const {
    return reinterpret_cast<std::byte*>(from(point).address);
  }
  std::byte* row(uint64_t y, uint64_t z = 0) const { return at({0, y, z}); }
};

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// At the resource's device address, if there is a resource.
Rows rows_of(const pipe::Location& place);

enum class Direction : uint8_t { ToDevice, ToHost };

struct Move {
  Rows destination;
  Rows source;
  abi::Extent3 extent{};  // Bytes, rows and slices.

  uint64_t size() const { return extent[0] * extent[1] * extent[2]; }
  // The same bytes, in as few slices and rows as can be.
  Move merged() const;
  // A piece is part of a row, or some rows of one slice. There is none past the last.
  std::optional<Move> piece(uint64_t index, uint64_t most_bytes) const;
  void run_on_host() const;
};

// Both are merged. A fill is a move onto itself.
Move move_of(const pipe::Copy& copy);
Move move_of(const pipe::Fill& fill);

}  // namespace indium::common
