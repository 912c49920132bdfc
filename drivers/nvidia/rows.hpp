// Boxes of bytes, at addresses of the host or of a GPU.
#pragma once

#include "drivers/nvidia/cuda.hpp"
#include "nir-lite/abi/launch_block.hpp"

namespace indium::nvidia {

struct Rows {
  uint64_t address = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  Rows from(const abi::Extent3& origin) const {
    return {address + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch, row_pitch,
            slice_pitch};
  }
  std::byte* row(uint64_t y, uint64_t z = 0) const {
    return reinterpret_cast<std::byte*>(from({0, y, z}).address);
  }
};

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

struct Move {
  Rows destination;
  Rows source;
  abi::Extent3 extent{};  // Bytes, rows and slices.

  uint64_t size() const { return extent[0] * extent[1] * extent[2]; }
  // The same bytes, in as few slices and rows as can be.
  Move merged() const;
  void run_on_host() const;
  // Needs the GPU to be current.
  void enqueue(cuda::Stream stream) const;
};

}  // namespace indium::nvidia
