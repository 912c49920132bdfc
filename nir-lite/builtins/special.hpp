// The less common functions as straight-line code, for a target where mad is fused.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// These take floats or doubles.
Expr fused_log1p(Expr x);
Expr fused_expm1(Expr x);
Expr fused_sinh(Expr x);
Expr fused_cosh(Expr x);
Expr fused_asinh(Expr x);
Expr fused_acosh(Expr x);
Expr fused_atanh(Expr x);
Expr fused_asin(Expr x);
Expr fused_acos(Expr x);
Expr fused_sinpi(Expr x);
Expr fused_cospi(Expr x);
Expr fused_erfc(Expr x);

Expr double_tanh(Expr x);
Expr double_erf(Expr x);

}  // namespace indium::nir::builtins
