// What a pass needs of a function, and what it leaves true. The runner checks both.
#pragma once

#include <string>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

enum Property : unsigned {
  Reducible = 1 << 0,  // Every cycle has a single entry.
  // There is one return, which every block reaches. Each loop has a preheader and a latch that only
  // jump to its header, and exits whose predecessors are all inside it. A value leaves a loop only
  // through a phi in an exit (LCSSA).
  CanonicalLoops = 1 << 1,
  NoAllocas = 1 << 2,
  NoBuiltins = 1 << 3,  // No convert either. printf does not count.
  NoPrintf = 1 << 4,
  NoImages = 1 << 5,
  NoMemoryCopies = 1 << 6,
  NoGroupCollectives = 1 << 7,
  NoGroupBarriers = 1 << 8,
  IsKernel = 1 << 9,
  HasItemParams = 1 << 10,  // Those of gang/work_item.hpp.
  NotFinal = 1 << 11,

  Everything = (1 << 12) - 1,
  AllButLoopForm = Everything & ~CanonicalLoops,
  Expanded = NoBuiltins | NoPrintf | NoImages | NoMemoryCopies | NoGroupCollectives,
};

struct Contract {
  unsigned needs = 0;
  unsigned keeps = 0;  // Those that still hold afterwards, if they held before.
  unsigned gives = 0;  // Those that hold afterwards in any case.
  // An optimisation, which the code is right without. It implies that the pass needs NotFinal.
  bool optional = false;
  bool edits_callees = false;  // It takes the root of a call graph, and works on all of that.
};

// Goes beside the declaration of each pass. NIR_PASS does not compile without it.
#define NIR_CONTRACT(pass, ...) \
  inline constexpr ::indium::nir::Contract pass##_contract { __VA_ARGS__ }

// Those of `properties` that hold, found by looking at the function.
unsigned holding(const Function& function, unsigned properties);

// "reducible control flow, no allocas"
std::string describe_properties(unsigned properties);

}  // namespace indium::nir
