// Works around the faults of LLVM's PTX code generator and of NVIDIA's assembler. They were seen
// in LLVM 15 and in CUDA 13.0. No version of either is known to be free of them, and the assembler
// is not chosen until run time, so every workaround is on for all versions.
#pragma once

#include "nir-lite/llvm/codegen.hpp"

namespace indium::nvidia {

// The two hooks of nir::Workarounds.
void apply_workarounds(llvm::Module& module);
std::string rewrite_text(std::string_view ptx);

}  // namespace indium::nvidia
