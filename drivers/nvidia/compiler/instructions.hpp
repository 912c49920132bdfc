// Operations that become instructions of PTX's own.
#pragma once

#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/gpu/estimates.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nvidia {

// For nir::use_special_functions.
std::optional<nir::builtins::Expr> special_function(const nir::Attributes& how,
                                                    nir::builtins::Expr x);

// A nir::Estimate.
nir::builtins::Expr estimate(nir::Estimated function, nir::builtins::Expr x);

// A nir::TextureFetch.
nir::builtins::Expr fetch_texel(nir::builtins::Expr texture, nir::builtins::Expr place);

// Atomic updates whose results are unused become reductions, which send no value back.
bool use_reductions(nir::Function& kernel);
NIR_CONTRACT(use_reductions, .keeps = nir::Everything, .optional = true, .edits_callees = true);

// Takes work-item queries, ballots, 32-bit shuffles, barriers, fences, is_space, and relaxed scalar
// divisions and square roots. Sub-group operations must have had track_members.
bool select_instructions(nir::Function& function);
NIR_CONTRACT(select_instructions, .needs = nir::Expanded, .keeps = nir::Everything);

}  // namespace indium::nvidia
