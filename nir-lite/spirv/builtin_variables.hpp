// SPIR-V's built-in variables, from work-item queries.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir::spirv {

Value* read_builtin_variable(Builder& b, uint32_t builtin, Type type);

// One component of a variable that has one per axis. Beyond the third axis it has the value that
// OpenCL C's functions specify. Null for any other variable.
Value* read_builtin_axis(Builder& b, uint32_t builtin, Value* axis);

// Sets of sub-group lanes are i64 inside and uint4 outside.
Value* lanes_below(Builder& b, Value* count);
Value* lanes_to_vector(Builder& b, Value* lanes);
Value* lanes_from_vector(Builder& b, Value* vector);

}  // namespace indium::nir::spirv
