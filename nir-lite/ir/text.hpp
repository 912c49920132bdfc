// nir-lite as text, for dumps and tests.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Numbers values and blocks afresh in a fixed order, so equal functions print alike.
std::string print(const Function& function);
std::string print(std::span<Function* const> functions);
std::string print(const Module& module);
// One instruction, as it appears in its function's text.
std::string print(const Value& instruction);

// Throws Error with the line at fault.
std::unique_ptr<Module> parse(std::string_view text);

}  // namespace indium::nir
