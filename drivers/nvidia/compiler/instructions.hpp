// Operations that become instructions of PTX's own.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nvidia {

// Takes the scalar math whose accuracy the special function unit meets.
bool use_special_functions(nir::Function& function);

// Takes work-item queries, ballots, 32-bit shuffles, barriers, fences, is_space, and relaxed scalar
// divisions and square roots.
bool select_instructions(nir::Function& function);

}  // namespace indium::nvidia
