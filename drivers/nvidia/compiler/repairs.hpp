// Steers round the faults of LLVM's PTX code generator and of NVIDIA's assembler.
#pragma once

#include "nir-lite/llvm/codegen.hpp"

namespace indium::nvidia {

// The two hooks of nir::Repairs.
void repair_module(llvm::Module& module);
std::string repair_text(std::string_view ptx);

}  // namespace indium::nvidia
