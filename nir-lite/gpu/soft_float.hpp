// Correctly rounded operations on scalars, in integer arithmetic. They keep subnormals, whatever
// the device does with those.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

Expr soft_quotient(Expr dividend, Expr divisor);  // Of floats or doubles.
Expr soft_fma(Expr a, Expr b, Expr c);            // Of floats.

// fmod of floats, or with `nearest` their remainder, for a y that is finite. It uses allocas.
Expr soft_remainder(Expr x, Expr y, bool nearest);

// Between a float and the bits of a half.
Expr soft_narrow(Expr x);
Expr soft_widen(Expr half_bits);

// A float, from a 64-bit integer.
Expr soft_long_to_float(Expr x);

}  // namespace indium::nir::builtins
