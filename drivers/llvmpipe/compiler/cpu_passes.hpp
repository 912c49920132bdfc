// Passes for vectorised code that only a CPU wants.
#pragma once

#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::llvmpipe {

// Makes integer division divide by one where it would trap, and divides vectors in floating point,
// which unlike integers has vector instructions.
bool lower_division(nir::Function& function, bool conversions_saturate);
NIR_CONTRACT(lower_division, .keeps = nir::Everything);

// One thread runs a whole group, so atomics on local memory need nothing from the hardware. Other
// atomics and all fences come to acquire and release, which costs x86 nothing: OpenCL 1.2 programs
// build locks between groups from them, having nothing stronger.
bool lower_group_atomics(nir::Function& function);
NIR_CONTRACT(lower_group_atomics, .keeps = nir::Everything);

// x86 has one conversion from floats, to signed integers of 32 or 64 bits, whose result is the same
// in scalar and vector code even where the value does not fit. This makes the others out of that.
bool lower_float_to_integer(nir::Function& function, bool has_unsigned);
NIR_CONTRACT(lower_float_to_integer, .keeps = nir::Everything);

// Takes (double)(int)x one register at a time. LLVM would join the integers of two registers, and
// part them again.
bool split_round_trips(nir::Function& function, unsigned register_bits);
NIR_CONTRACT(split_round_trips, .keeps = nir::Everything);

// Makes fmin and fmax choose between two zeros in one way, whichever instructions they become.
bool lower_float_extremes(nir::Function& function);
NIR_CONTRACT(lower_float_extremes, .keeps = nir::Everything);

// Turns vectors of 64-bit integers into floats by way of doubles, for which LLVM has vector code on
// CPUs without such conversions.
bool lower_long_to_float(nir::Function& function);
NIR_CONTRACT(lower_long_to_float, .keeps = nir::Everything);

// Without mask registers a mask is a vector of integers, all ones or all zeros. LLVM would pack it
// to bytes and unpack it again wherever it loses sight of the comparison that made it. So this
// rewrites mask logic on integers as wide as the data that the masks govern. The function is then
// final, since the optimiser would undo this.
bool widen_masks(nir::Function& function, unsigned register_bits);
NIR_CONTRACT(widen_masks, .needs = nir::NotFinal, .keeps = nir::AllButLoopForm & ~nir::NotFinal,
             .optional = true);

// NaNs are rare, and one instruction tests two registers for them. So where a long vector's NaNs
// are replaced, as by canonicalize_nans, this branches around the work.
bool branch_around_nans(nir::Function& function, unsigned register_bits);
NIR_CONTRACT(branch_around_nans, .keeps = nir::AllButLoopForm);

}  // namespace indium::llvmpipe
