#pragma once

#include <cstdint>

#include "nir-lite/abi/launch_block.hpp"

namespace indium::core {

// Slices of rows of bytes in linear memory. Rows ascend and do not overlap.
struct Box {
  static Box linear(uint64_t offset, uint64_t size) { return {offset, {size, 1, 1}, size, size}; }
  static Box packed(uint64_t offset, const abi::Extent3& extent) {
    return {offset, extent, extent[0], extent[0] * extent[1]};
  }

  bool empty() const { return extent[0] == 0; }
  uint64_t rows() const { return extent[1] * extent[2]; }
  uint64_t row_start(uint64_t row) const {
    return offset + row / extent[1] * slice_pitch + row % extent[1] * row_pitch;
  }
  // Just past the last byte; UINT64_MAX if that overflows.
  uint64_t end() const;
  bool is_contiguous() const { return end() - offset == extent[0] * rows(); }

  uint64_t offset = 0;
  abi::Extent3 extent{};  // Bytes, rows and slices.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

// base + x + y * row_pitch + z * slice_pitch; UINT64_MAX if that overflows.
uint64_t offset_of(uint64_t base, const abi::Extent3& position, uint64_t row_pitch,
                   uint64_t slice_pitch);

uint64_t saturating_add(uint64_t a, uint64_t b);
uint64_t saturating_multiply(uint64_t a, uint64_t b);

bool overlap(const Box& a, const Box& b);

}  // namespace indium::core
