#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Checks types, block structure and dominance. Throws Error naming the instruction at fault.
void validate(const Function& function);
void validate(const Module& module);

// The same for code that the compiler has made: it throws InternalError, which says `when`.
void verify(const Function& function, std::string_view when);

}  // namespace indium::nir
