// The commonest functions as straight-line code, for drivers whose library is a call away.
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

// The rest are for a target where mad is fused. These take floats.
Expr float_cbrt(Expr x);
Expr float_erf(Expr x);
Expr float_exp(Expr x);
Expr float_log1p(Expr x);
Expr float_tanh(Expr x);

// These take doubles.
Expr double_cbrt(Expr x);
Expr double_exp(Expr x);
Expr double_exp2(Expr x);
Expr double_exp10(Expr x);
Expr double_log(Expr x);
Expr double_log2(Expr x);
Expr double_log10(Expr x);
Expr double_log1p(Expr x);
Expr positive_double_pow(Expr x, Expr y);       // For an ordinary positive x.
Expr near_double_sine(Expr x, bool is_cosine);  // Up to `near_angle_limit`.

// These take either.
Expr fused_pow(Expr x, Expr y);
Expr is_ordinary_point(Expr y, Expr x);  // The larger coordinate is neither huge nor tiny.
Expr ordinary_atan2(Expr y, Expr x);

// Keeps a NaN.
inline Expr limited(Expr x, double low, double high) { return min(high, max(low, x)); }

// `result`, unless x is not an ordinary positive number.
inline Expr with_special_logarithms(Expr x, Expr result) {
  const Expr not_positive = select(x == 0, -infinity, x.like(not_a_number));
  return select(x > 0, select(x == infinity, x, result), not_positive);
}

}  // namespace indium::nir::builtins
