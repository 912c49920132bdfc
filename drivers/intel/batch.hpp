// A submission as the GPU reads it: commands, and the state that they point to.
#pragma once

#include "drivers/intel/chips.hpp"
#include "drivers/intel/shader.hpp"

namespace indium::intel {

// What a batch writes to the start of its state.
struct Outcome {
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t has_ended;  // A batch that is lost in a reset leaves this zero.
};

// Where a dispatch's data is in the state, and what it needs.
struct PreparedDispatch {
  const common::Dispatch& dispatch;
  uint32_t descriptor_offset;  // Of room that is the encoder's to fill.
  uint32_t payload_offset;
  uint32_t local_size;
};
constexpr uint32_t descriptor_room = 64;

struct BatchPlan {
  const Chip& chip;
  const Topology& topology;
  bool is_first;  // In its hardware context.
  const common::Buffer& state;
  uint64_t state_size;    // A multiple of the page size.
  uint64_t scratch_base;  // The threads' scratch memory is at scratch_offset from here.
  std::vector<PreparedDispatch> dispatches;
};
// A private pointer is an offset from the base, and none may look null.
constexpr uint32_t scratch_offset = 4096;

// For Gen9 to Gen12LP, which run kernels on the media pipeline. Arc has other commands.
std::vector<uint32_t> encode_for_media_pipeline(const BatchPlan& plan);

}  // namespace indium::intel
