#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Checks types, block structure and dominance. Throws Error naming the instruction at fault.
void validate(const Function& function);
void validate(const Module& module);

}  // namespace indium::nir
