// Structured control flow, as the shaders of SPIR-V must have it.
#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

struct Structure {
  std::vector<Block*> order;  // A construct's blocks lie between its header and its merge block.
  BlockTable<Block*> merge;   // Of every branch and every loop, by the block that heads it.
  BlockTable<Block*> latch;   // Of every loop.
};

// Nests the blocks in selections and loops, and copies none. A path leaves a selection only at its
// end, or by breaking out of the innermost loop. Each block then runs once for each trip of its
// loop, with all the work-items that reach it. Nothing may change the graph afterwards.
bool structurize(Function& function, Structure* result);
NIR_CONTRACT(structurize, .needs = CanonicalLoops, .keeps = AllButLoopForm);

}  // namespace indium::nir
