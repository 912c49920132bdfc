// The commonest functions of float as straight-line code, for drivers whose library is a call away.
#pragma once

#include <optional>

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// An Op::Math as a formula, if there is one that keeps the accuracy that it asks for.
std::optional<Expr> inline_math(Builder& builder, const Value& math);

// sin or cos of a float up to `near_angle_limit`. The accuracy is relaxed unless mad is fused.
Expr near_sine(Expr x);
Expr near_cosine(Expr x);
constexpr double near_angle_limit = 1e5;

// pow of floats, for a target where mad is fused.
Expr fused_pow(Expr x, Expr y);

}  // namespace indium::nir::builtins
