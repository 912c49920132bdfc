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

// Turns vectors of 64-bit integers into floats by way of doubles, for which LLVM has vector code on
// CPUs without such conversions.
bool lower_long_to_float(nir::Function& function);

// Without mask registers a mask is a vector of integers, all ones or all zeros. LLVM would pack it
// to bytes and unpack it again wherever it loses sight of the comparison that made it. So this
// rewrites mask logic on integers as wide as the data that the masks govern. No clean-up may
// follow.
bool widen_masks(nir::Function& function, unsigned register_bits);

}  // namespace indium::llvmpipe
