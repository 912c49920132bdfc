// Values that are made before a cut and used after it.
#pragma once

#include "nir-lite/gang/cuts.hpp"
#include "nir-lite/gang/private_memory.hpp"

namespace indium::nir {

// Where a value that is the same throughout the group waits for later regions.
struct Cell {
  // An alloca in no block, which the kernel's loads and stores name. Each region has its own.
  Value* variable;
  Type type;
  uint64_t offset;  // From ItemParam::CellsIn and CellsOut.
  std::vector<const Block*> live_cuts;
};

// Leaves no SSA value live across a cut. Cheap ones are computed again, uniform ones go to the
// cells that this returns, laid out from `first_offset`, and the rest go to private memory.
std::vector<Cell> save_crossing_values(Function& kernel, std::span<const Cut> cuts,
                                       const Divergence& divergence, PrivateMemory& memory,
                                       uint64_t first_offset);

}  // namespace indium::nir
