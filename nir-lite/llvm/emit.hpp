#pragma once

#include "nir-lite/llvm/codegen.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace indium::nir {

// Adds the function, and what it refers to, to an LLVM module.
llvm::Function* emit_llvm(const Function& function, const Machine& machine, llvm::Module& module);

}  // namespace indium::nir
