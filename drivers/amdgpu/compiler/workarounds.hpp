// Works around the faults of LLVM's code generator for AMD's GPUs.
#pragma once

#include "drivers/amdgpu/abi.hpp"
#include "nir-lite/llvm/codegen.hpp"

namespace indium::amdgpu {

// Gives the machine, which describes a GPU kernel, the hooks, options and attributes that this
// version of LLVM needs.
void add_workarounds(nir::Machine& machine, Generation generation);

// Whether the workarounds limit a kernel to 128 vector registers.
bool has_half_the_registers(Generation generation);

}  // namespace indium::amdgpu
