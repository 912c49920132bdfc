// Makes a kernel check itself, for a device that can call the host. abi/checks.hpp has the calls.
#pragma once

#include "nir-lite/passes/contract.hpp"
#include "nir-lite/passes/pass_list.hpp"

namespace indium::nir {

// A stage that comes before all others, while each access is as the source had it. It inlines every
// call, so that a site has one chain of callers and most pointers have one object.
void add_checks(Compilation& compilation, uint32_t checks);

// Expands the builtins that access memory, or that move parts of values without looking at them.
bool expose_accesses(Function& function, const BuiltinOptions& options);
NIR_CONTRACT(expose_accesses, .keeps = AllButLoopForm & ~NoAllocas);

// For a kernel that has its parameters, and no calls. It leaves no in_array.
bool instrument(Function& kernel, uint32_t checks, uint32_t sub_group_size);
NIR_CONTRACT(instrument, .needs = IsKernel, .keeps = IsKernel | Reducible | NotFinal);

void list_check_passes(PassList& list, const LowerOptions& options, uint32_t checks);

}  // namespace indium::nir
