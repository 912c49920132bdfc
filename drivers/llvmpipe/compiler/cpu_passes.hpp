// Passes for vectorised code that only a CPU wants.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::llvmpipe {

// Makes integer division unable to trap, and divides vectors in floating point, which unlike
// integers has vector instructions.
bool lower_division(nir::Function& function);

// One thread runs a whole group, so atomics on local memory and fences within the group need
// nothing from the hardware.
bool lower_group_atomics(nir::Function& function);

}  // namespace indium::llvmpipe
