#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// One lane of a lanewise instruction's result, given that lane of each operand. Gives nothing where
// the result is unspecified or a target could compute other bits.
std::optional<uint64_t> evaluate_lane(const Value& instruction, std::span<const uint64_t> operands);

// The bits that may be set in some lane of an integer or boolean, judged from its near operands.
uint64_t possible_bits(const Value& value);

// A pointer as another one plus a constant, seen through casts between spaces.
struct OffsetPointer {
  Value* base;
  uint64_t offset;
};
OffsetPointer split_constant_offset(Value* pointer);

}  // namespace indium::nir
