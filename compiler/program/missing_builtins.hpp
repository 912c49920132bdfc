#pragma once

#include <vector>

#include "pipe/program.hpp"

namespace indium::compiler {

// LLVM's SPIR-V back end leaves some of OpenCL C's built-in functions as imports, atomic_inc among
// them. This adds a module for each, with a weak definition that Clang and the translator make.
std::vector<pipe::SpirvModule> with_missing_builtins(std::vector<pipe::SpirvModule> modules);

}  // namespace indium::compiler
