// Math in straight-line code, for what libraries do slowly or badly. All need fused mad.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// Of floats, by way of an exp2 that is within 2 ulps.
Expr exp_by_exp2(Expr x);
Expr tanh_by_exp2(Expr x);

// tgamma of a double, from a library's exp, log, pow and sinpi.
using LibraryCall = std::function<Expr(MathFunction, std::initializer_list<Expr>)>;
Expr stirling_gamma(Expr x, const LibraryCall& call);

}  // namespace indium::nir::builtins
