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

// Makes every 64-bit rotation in PTX take its amount modulo 64.
std::string reduce_rotation_amounts(std::string_view ptx);

}  // namespace indium::nir
