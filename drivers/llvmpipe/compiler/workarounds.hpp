// Works around the faults of LLVM's code generator for CPUs.
#pragma once

#include "drivers/llvmpipe/abi.hpp"
#include "nir-lite/llvm/codegen.hpp"

namespace indium::llvmpipe {

nir::Workarounds workarounds_for(const Target& target);

}  // namespace indium::llvmpipe
