// The less common functions as straight-line code, for a target where mad is fused.
#pragma once

#include <optional>

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// `usual`, but for the lanes where `condition` holds, which is seldom.
inline Expr unless(Expr condition, Expr usual, const std::function<Expr()>& rare) {
  return branch(
      any(condition), [&] { return select(condition, rare(), usual); }, [&] { return usual; });
}

// The formula for a function of floats or doubles, if one serves for every argument. `y` matters
// only to pow. inline_math has the exponentials and logarithms of floats.
std::optional<Expr> fused_formula(MathFunction function, Expr x, Expr y);

// fmod of positive numbers whose quotient is below 2^23.
Expr short_fmod(Expr x, Expr y);
// The same with signs, and `in_general` for the lanes where the quotient is huge.
Expr fused_fmod(Expr x, Expr y, const std::function<Expr()>& in_general);
Expr remainder_by_fmod(Expr x, Expr y, const std::function<Expr(Expr, Expr)>& fmod);

}  // namespace indium::nir::builtins
