// Math in straight-line code, for what libclc does slowly. All need fused mad.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// Of floats, by way of an exp2 that is within 2 ulps.
Expr exp_by_exp2(Expr x);
Expr tanh_by_exp2(Expr x);

// Of a double up to `near_angle_limit`.
Expr near_double_sine(Expr x, bool is_cosine);

// Of doubles, the larger of which is neither huge nor tiny.
Expr ordinary_atan2(Expr y, Expr x);

}  // namespace indium::nir::builtins
