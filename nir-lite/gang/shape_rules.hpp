// The transfer functions of divergence analysis. Where %x is strided by 1 and %n is uniform:
//
//   mul i64 %x, 8    =>  strided by 8
//   add i64 %x, %n       strided by 1
//   smin i64 %x, %n      likely to be strided by 1
//   mul i64 %x, %x       varying
#pragma once

#include "nir-lite/gang/alignment.hpp"
#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// The shape of a value that is always either `a` or `b`, in all lanes alike.
Shape join(Shape a, Shape b);

// The shape of a pure instruction, from those of its operands.
Shape pure_shape(const Value& value, std::span<const Shape> operands, Gang gang,
                 bool small_objects);

// An exact shape that a pure instruction has because its first operand's row starts on a boundary.
std::optional<Shape> aligned_shape(const Value& value, std::span<const Shape> operands, Gang gang,
                                   const Alignment& alignment);

// Whether an instruction's shape holds whenever those of its operands do. If not, it holds as long
// as its strided operand does not wrap and its own first and last lanes agree with it.
bool preserves_stride(const Value& value, std::span<const Shape> operands);

}  // namespace indium::nir
