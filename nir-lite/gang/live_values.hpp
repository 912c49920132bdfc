// Values that are live across a cut, and so must get from one region to another. Each is
// rematerialised, or spilled once for the group or once for each work-item. After a barrier:
//
//   %own = ptr_add local* %p, %x        =>  is computed again
//   %shared = load i8 %p group_uniform      is loaded from ItemParam::UniformsIn
//   %mine = load i8 %own                    is loaded from private memory, by linear ID
#pragma once

#include "nir-lite/gang/cuts.hpp"
#include "nir-lite/gang/private_memory.hpp"

namespace indium::nir {

// Where a value that is the same throughout the group waits for later regions.
struct SavedUniform {
  // An alloca in no block, which the kernel's loads and stores name. Each region has its own.
  Value* variable;
  Type type;
  uint64_t offset;  // From ItemParam::UniformsIn and UniformsOut.
  std::vector<const Block*> live_cuts;
};

// Leaves no SSA value live across a cut. Cheap ones are computed again, uniform ones go to the
// places that this returns, laid out from `first_offset`, and the rest go to private memory.
std::vector<SavedUniform> save_live_values(Function& kernel, std::span<const Cut> cuts,
                                           const Divergence& divergence, PrivateMemory& memory,
                                           uint64_t first_offset);

}  // namespace indium::nir
