// Cuts are the boundaries of regions. Each barrier is one, and a loop with a barrier gets more, so
// that its test runs once for the group and no code is in two regions:
//
//   while (k < n) {     =>  while (CUT, k < n) {
//     a; barrier(); b;        CUT; a; CUT; b;
//   }                       }
//   c;                      CUT; c;
#pragma once

#include "nir-lite/gang/work_item.hpp"

namespace indium::nir {

// A place at which every work-item of the group waits for the others: an empty block with one
// predecessor and one successor.
struct Cut {
  Block* block;
  bool converged;  // It is known that no work-item can have returned before it.
};

// Replaces each work-group barrier by the block of a cut.
std::vector<Block*> isolate_barriers(Function& kernel);

// Those cuts, and more where they keep the code between cuts from overlapping or take a loop's
// control out of it.
std::vector<Cut> place_cuts(std::span<Block* const> barriers, const Divergence& divergence);

}  // namespace indium::nir
