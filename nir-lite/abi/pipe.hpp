// The memory of an OpenCL pipe: this header, and then a ring of packets.
#pragma once

#include <cstdint>

#include "nir-lite/abi/launch_block.hpp"

namespace indium::abi {

// The counters of the writers, or of the readers. All but the first count from the pipe's creation,
// and wrap.
struct alignas(max_alignment) PipeEnd {
  int32_t available = 0;  // Packets that may be reserved. Failing attempts take it below zero.
  uint32_t reserved = 0;
  uint32_t committed = 0;
  uint32_t handed_over = 0;  // Added to the other end's `available`.
};

struct PipeHeader {
  uint32_t max_packets = 0;
  // The ring's length is a power of two, so that a packet's place survives the counters' wrap.
  uint32_t ring_mask = 0;
  PipeEnd writers;
  PipeEnd readers;
};

constexpr uint32_t most_pipe_packets = 1 << 30;

}  // namespace indium::abi
