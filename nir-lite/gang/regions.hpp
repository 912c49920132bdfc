// A kernel cut at its barriers. The whole group runs one region before any of it starts the next.
#pragma once

#include "nir-lite/gang/crossings.hpp"
#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

struct Region {
  Function* function;  // What one work-item does. Takes the ItemParams.
  std::vector<unsigned> successors;
  bool may_finish = false;
  bool checks_alive = false;  // Its first branch skips work-items that have returned.
  std::vector<unsigned> written_cells;

  // Then a work-item that goes on to another region stores that region's number, an i32, at the
  // start of ItemParam::CellsOut.
  bool chooses() const { return successors.size() + (may_finish ? 1 : 0) > 1; }
};

struct Regions {
  std::vector<Region> regions;  // The kernel starts in the first.
  std::vector<Cell> cells;
  uint64_t cell_bytes = 8;
};

// Where a phi shares its place with an operand, saving the phi writes back what was just loaded.
bool remove_idle_copies(Function& function);
NIR_CONTRACT(remove_idle_copies, .keeps = Everything, .optional = true);

// Consumes a kernel that has the ItemParams, canonical loops and no allocas.
Regions split_at_barriers(Function& kernel, PrivateMemory& memory, PassRunner& passes);

}  // namespace indium::nir
