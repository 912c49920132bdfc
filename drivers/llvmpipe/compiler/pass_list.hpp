#pragma once

#include "drivers/llvmpipe/abi.hpp"
#include "nir-lite/passes/pass_list.hpp"

namespace indium::llvmpipe {

// The driver's own passes and the shared ones, for compiler::Backend.
nir::PassList list_passes(const Target& target, const nir::LowerOptions& options,
                          const nir::GangTarget& gang);

}  // namespace indium::llvmpipe
