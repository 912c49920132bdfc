// Rewrites for code generators that take liberties with floats. Each is for use in `rewrite`.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// For hardware that multiplies by a reciprocal, which must be neither subnormal nor infinite.
Value* scale_division(Builder& b, Value* division);

// Hides the operands from `first` on that are zero in some lane.
Value* hide_zero_operands(Value* operation, size_t first, const abi::KernelInfo& kernel);

// A float is precise enough that rounding twice gives the correctly rounded half.
Value* in_float(Builder& b, const Value& half_operation);

}  // namespace indium::nir
