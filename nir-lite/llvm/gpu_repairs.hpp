#pragma once

#include "nir-lite/llvm/codegen.hpp"

namespace llvm {
class Module;
}  // namespace llvm

namespace indium::nir {

// These rid optimised code of what a GPU's code generator is known to get wrong.
void repair_for_ptx(llvm::Module& module);
// Needs loops in LLVM's simplified form.
void repair_for_gcn(llvm::Module& module, const GpuKernel& kernel);

// Replaces the instructions that LLVM writes wrongly, or that the PTX assembler mistranslates.
std::string repair_ptx_text(std::string_view ptx);

}  // namespace indium::nir
