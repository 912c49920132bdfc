#pragma once

#include "drivers/llvmpipe/abi.hpp"
#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::llvmpipe {

// Turns math of any lane count into formulas, and calls of imported functions that are SLEEF's
// vector routines for the target. A lane's result does not depend on the lane count or on its
// neighbours. Runs after vectorisation, and may add branches.
bool lower_math_to_sleef(nir::Function& function, const Target& target);
NIR_CONTRACT(lower_math_to_sleef, .needs = nir::NoBuiltins, .keeps = nir::AllButLoopForm);

}  // namespace indium::llvmpipe
