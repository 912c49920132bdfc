// Operations that become instructions of PTX's own.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nvidia {

// For nir::use_special_functions.
std::optional<nir::builtins::Expr> special_function(const nir::Attributes& how,
                                                    nir::builtins::Expr x);

// Atomic updates whose results are unused become reductions, which send no value back.
bool use_reductions(nir::Function& kernel);

// Takes work-item queries, ballots, 32-bit shuffles, barriers, fences, is_space, and relaxed scalar
// divisions and square roots.
bool select_instructions(nir::Function& function);

}  // namespace indium::nvidia
