// Passes that find which accesses cannot overlap, and that gain from it.
#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Sets `object` on each load and store whose pointer can only be made from one private or local
// variable, or from one local argument. With `disjoint_arguments`, the launch has promised that its
// global pointers point into different objects, and each of those counts too.
bool mark_objects(Function& function, const abi::KernelInfo& kernel, bool disjoint_arguments);
NIR_CONTRACT(mark_objects, .keeps = Everything, .optional = true);

// Within a block, gives a load the value that was last loaded or stored there, and drops a store
// that is overwritten unread.
bool forward_stores(Function& function);
NIR_CONTRACT(forward_stores, .keeps = Everything, .optional = true);

// Scalar promotion: a location that a loop reads or updates, and that no other store or load of the
// loop may overlap, is held in a variable while the loop runs. Leaves allocas for promote_allocas.
bool promote_loop_accesses(Function& function);
NIR_CONTRACT(promote_loop_accesses, .needs = CanonicalLoops, .keeps = AllButLoopForm & ~NoAllocas,
             .optional = true);

}  // namespace indium::nir
