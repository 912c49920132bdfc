#pragma once

#include "nir-lite/llvm/codegen.hpp"

namespace llvm {
class Module;
}  // namespace llvm

namespace indium::nir {

// Rids optimised code of what a GPU's code generator is known to get wrong.
void repair_for_gpu(llvm::Module& module, const GpuKernel& kernel);

}  // namespace indium::nir
