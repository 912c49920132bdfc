#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// For a code generator that leaves loops of unknown length as they are, so that each trip waits for
// its own loads. Puts a loop that takes several trips at once before each small, counted one.
bool unroll_at_run_time(Function& function);
NIR_CONTRACT(unroll_at_run_time, .needs = CanonicalLoops, .keeps = AllButLoopForm,
             .optional = true);

// Gives global accesses of one block that are a constant apart one address, plus that constant.
// Objects must be smaller than 4 GiB.
bool anchor_addresses(Function& function);
NIR_CONTRACT(anchor_addresses, .keeps = Everything, .optional = true);

}  // namespace indium::nir
