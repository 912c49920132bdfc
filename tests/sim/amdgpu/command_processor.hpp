// The firmware of a compute ring, which reads PM4 packets.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tests/sim/amdgpu/memory.hpp"

namespace indium::sim::amdgpu {

struct CommandBuffer {
  uint64_t address;
  uint64_t size;
  bool flushes_first = false;  // the kernel is asked to invalidate all caches
  std::vector<uint32_t> as_submitted = {};
};

// Runs one submission.
void run_commands(Memory& memory, std::span<const CommandBuffer> buffers);

}  // namespace indium::sim::amdgpu
