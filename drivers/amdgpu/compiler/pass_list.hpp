#pragma once

#include "drivers/amdgpu/abi.hpp"
#include "nir-lite/passes/pass_list.hpp"

namespace indium::amdgpu {

// The driver's own passes and the shared ones, for compiler::Backend.
nir::PassList list_passes(const nir::LowerOptions& options, Generation generation);

}  // namespace indium::amdgpu
