// The bytes that a kernel receives: its arguments, each at KernelArg::offset, then HiddenFields at
// KernelInfo::hidden_offset.
#pragma once

#include <array>
#include <cstdint>

namespace indium::abi {

using Extent3 = std::array<uint64_t, 3>;

// That of the largest OpenCL C type. Launch blocks, local memory and allocations start on it.
constexpr uint32_t max_alignment = 128;

// Unused dimensions have size 1 and offset 0.
struct HiddenFields {
  Extent3 global_offset;
  Extent3 global_size;
  Extent3 enqueued_local_size;  // The last group on an axis may be smaller.
  Extent3 group_count;
  uint64_t program_globals;  // Device address of the program-scope variables, or 0.
  uint64_t printf_buffer;    // Device address of a PrintfHeader or a PrintfSink, or 0.
  uint64_t work_dim;
};

// Records follow the header. `used` counts their bytes and may pass `capacity` when some are lost.
struct PrintfHeader {
  uint32_t used;
  uint32_t capacity;
};

// In place of a buffer, for a device that can call the host. Any number of threads may use it.
struct PrintfSink {
  enum Request : uint64_t {
    Allocate,  // Takes a record's size. Returns its address, or 0.
    Print,     // Takes that address, once the record is written.
  };
  uint64_t (*serve)(const PrintfSink* self, uint64_t request, uint64_t argument);
};

// Part of a launch block, at most 8 bytes, whose value a specialised kernel takes for granted.
struct KnownWord {
  uint32_t offset;
  uint32_t size;
  uint64_t value;
  bool operator==(const KnownWord&) const = default;
};

}  // namespace indium::abi
