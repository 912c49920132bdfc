// Math on one float or double, from the estimates that GPUs have as instructions.
#pragma once

#include <optional>

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir {

enum class Estimated : uint8_t { Inverse, InverseRoot, Exp2 };

// A device's instruction. Of a float it is within 2 ulps, and of a double, which has no Exp2, it
// has 20 good bits. A subnormal operand or result may count as zero.
using Estimate = builtins::Expr (*)(Estimated function, builtins::Expr x);

// The formula for a function, if there is one. `y` matters only to those with two operands. It may
// have Op::Math of other functions.
std::optional<builtins::Expr> estimated_formula(Estimate estimate, MathFunction function,
                                                builtins::Expr x, builtins::Expr y);

// 1 / x within an ulp or two, for an x that is finite and normal.
builtins::Expr estimated_inverse(Estimate estimate, builtins::Expr x);

// tan, up to `near_angle_limit`.
builtins::Expr near_tangent(Estimate estimate, builtins::Expr x);

}  // namespace indium::nir
