// Turns spin waits into coroutines. yields.cpp has a fuller example.
//
//   while (!atomic_load(flag)) {}  =>  while (!atomic_load(flag)) yield to the other work-items;
#pragma once

#include "nir-lite/gang/private_memory.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// One thread runs a whole group, and a gang's lanes share a program counter. So a work-item that
// spins would keep the one that it waits for from running. This makes each loop that may wait give
// the others a turn on every trip. It adds barriers, and reserves a flag in private memory.
bool yield_in_waits(Function& kernel, PrivateMemory* memory);
NIR_CONTRACT(yield_in_waits, .needs = CanonicalLoops | HasItemParams,
             .keeps = Everything & ~(Reducible | CanonicalLoops | NoGroupBarriers));

}  // namespace indium::nir
