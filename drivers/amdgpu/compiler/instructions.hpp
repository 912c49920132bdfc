// Operations that become instructions of AMD's own, or formulas around them.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::amdgpu {

// Takes the scalar math whose accuracy the hardware meets.
bool use_special_functions(nir::Function& function);

// Takes square roots and half divisions, which some versions of LLVM leave inexact.
bool refine_roots_and_quotients(nir::Function& function);

// Takes work-item queries, ballots, 32-bit shuffles, barriers and is_space. The launch block must
// be the kernel's parameter.
bool select_instructions(nir::Function& function, unsigned wave_size);

}  // namespace indium::amdgpu
