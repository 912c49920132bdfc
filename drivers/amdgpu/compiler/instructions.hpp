// Operations that become instructions of AMD's own, or formulas around them.
#pragma once

#include "drivers/amdgpu/abi.hpp"
#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/gpu/estimates.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::amdgpu {

// For nir::use_special_functions.
std::optional<nir::builtins::Expr> special_function(const nir::Attributes& how,
                                                    nir::builtins::Expr x);

// A nir::Estimate.
nir::builtins::Expr estimate(nir::Estimated function, nir::builtins::Expr x);

// Takes square roots and half divisions, which some versions of LLVM leave inexact.
bool refine_roots_and_quotients(nir::Function& function);
NIR_CONTRACT(refine_roots_and_quotients, .keeps = nir::Everything);

// Takes work-item queries, ballots, 32-bit shuffles, barriers and is_space. The launch block must
// be the kernel's parameter.
bool select_instructions(nir::Function& function, Generation generation);
NIR_CONTRACT(select_instructions, .needs = nir::Expanded, .keeps = nir::Everything);

}  // namespace indium::amdgpu
