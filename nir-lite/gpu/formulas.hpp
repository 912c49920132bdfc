// Formulas for what libraries do slowly or badly. All need fused mad.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// tgamma of a float or a double, by way of exp, pow and sinpi.
Expr gamma_formula(Expr x);

// These take scalars. The first goes by way of log, log1p and sinpi.
Expr lgamma_formula(Expr x);
Expr long_fmod(Expr x, Expr y);

}  // namespace indium::nir::builtins
