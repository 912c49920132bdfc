#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Binds imports to exports among all that was read into `module`. Throws Error for symbols defined
// twice or with another type. With `complete`, also for undefined symbols, refusals and recursion
// that a kernel can reach.
void link(Module& module, bool complete);

// Lays out each kernel's launch block and local variables, and the program-scope variables. Needs a
// completely linked module.
abi::ProgramInfo describe(Module& module);

}  // namespace indium::nir
