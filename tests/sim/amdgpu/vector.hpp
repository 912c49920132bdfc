// A vector ALU instruction in a form that is the same for all of its encodings.
#pragma once

#include <array>
#include <optional>

#include "tests/sim/amdgpu/operations.hpp"
#include "tests/sim/amdgpu/wave.hpp"

namespace indium::sim::amdgpu {

// Some bits of a register.
struct Part {
  unsigned first = 0, count = 32;
};

struct Source {
  Operand operand;
  Type type = Type::None;
  Part part = {};
  bool is_widened_half = false;
  // For a pair of halves: where each comes from, and the sign bits to flip.
  std::array<unsigned, 2> pair = {0, 16};
  uint32_t pair_signs = 0;

  bool is_rearranged() const { return pair[0] != 0 || pair[1] != 16 || pair_signs != 0; }
};

// DPP: one source comes from another lane.
struct LaneShuffle {
  static constexpr int8_t no_lane = -1;
  std::array<int8_t, most_lanes> from;
  unsigned slot = 0;
  uint64_t enabled = UINT64_MAX;
  bool reads_inactive = false;
  // A lane with nothing to read gets zero. Otherwise it is not written.
  bool fills_with_zero = false;
};

LaneShuffle decode_lane_shuffle(Syntax& syntax);

struct VectorInstruction {
  // What becomes of the destination's other bits.
  enum class Rest { Zeroed, SignExtended, Preserved };

  const Operation* operation = nullptr;
  std::array<Source, most_sources> sources = {};
  Operand destination = {}, flag_destination = {};
  Part part = {};
  Rest rest = Rest::Zeroed;
  bool sets_exec = false, clamp = false;
  double scale = 1;
  std::optional<LaneShuffle> shuffle = {};
};

void execute(Wave& wave, const VectorInstruction& instruction);
// Both read their sources before either writes.
void execute(Wave& wave, const VectorInstruction& first, const VectorInstruction& second);

}  // namespace indium::sim::amdgpu
