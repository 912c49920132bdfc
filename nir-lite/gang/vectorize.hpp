// Whole-function vectorisation.
#pragma once

#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct VectorizeOptions {
  Gang gang;  // At least two columns.
  GangTarget target;
  std::vector<Shape> params;
  bool aligned_ids = false;  // As for Divergence.  // Exact or varying.
  bool masked = false;       // The last parameter says which lanes run; at least one does.
  // See DivergenceOptions. Only without `masked`.
  bool may_bet = false;
  bool bet_on_entry_branch = false;
};

struct Vectorized {
  // Takes a varying parameter as a vector, and any other as its value in column 0: once, or for
  // each row if its shape says so. Returns false, having done nothing, if it lost a bet.
  Function* function;
  bool bets;
};

// Adds to the module a function that does for a gang what `scalar` does for one work-item. `scalar`
// returns nothing, and has canonical loops and no allocas, calls or work-group barriers.
Vectorized vectorize(const Function& scalar, const VectorizeOptions& options);

}  // namespace indium::nir
