// Passes that make a work-item's code vectorise better. Each one's file starts with an example.
#pragma once

#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Turns code that does the same to each component of vectors, as in `c.x += a.x * s; c.y += ...`,
// into operations on whole vectors, so that split_vectors has the choice.
bool join_components(Function& function);
NIR_CONTRACT(join_components, .keeps = Everything, .optional = true);

// Splits OpenCL vectors into components, except where a gang does better to keep each work-item's
// components side by side. Leaves extracts of composes for fold.
bool split_vectors(Function& function, const GangTarget& target);
NIR_CONTRACT(split_vectors, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = Everything);

// Rewrites a loop variable that starts at a varying value and moves in uniform steps as that value
// plus a uniform counter, so that it keeps its shape and need not be saved at barriers.
bool split_inductions(Function& function);
NIR_CONTRACT(split_inductions, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = Everything, .optional = true);

// Where a loop with a barrier copies global memory to local memory, prefetches what its next trip
// will copy. Leaves dead code.
bool prefetch_tiles(Function& kernel);
NIR_CONTRACT(prefetch_tiles, .needs = CanonicalLoops, .keeps = Everything, .optional = true);

// Turns a work-item's accesses to neighbouring scalars, such as the fields of a struct, into one
// vector access. A gang then transposes where it would have gathered.
bool combine_accesses(Function& function, const GangTarget& target);
NIR_CONTRACT(combine_accesses, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = Everything, .optional = true);

// Makes addresses in one block that differ by a constant into offsets from the first of them. They
// then share a register, a vector of indices, or a test for being consecutive.
bool share_addresses(Function& function, const GangTarget& target);
NIR_CONTRACT(share_addresses, .keeps = Everything, .optional = true);

// Splits a loop that keeps more independent sums than fit the registers into several. Leaves dead
// code.
bool distribute_loops(Function& function, const GangTarget& target);
NIR_CONTRACT(distribute_loops, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = AllButLoopForm, .optional = true);

// Gives a loop whose lanes are likely to leave it together a copy without masks, for the trips that
// all of them make. The function must then be vectorised.
bool version_divergent_loops(Function& function, const GangTarget& target);
NIR_CONTRACT(version_divergent_loops, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = AllButLoopForm, .optional = true);

// Unrolls loops in which each work-item goes along a row of its own, for combine_accesses.
bool unroll_row_walks(Function& function, const GangTarget& target);
NIR_CONTRACT(unroll_row_walks, .needs = CanonicalLoops | HasItemParams | NoAllocas,
             .keeps = AllButLoopForm, .optional = true);

// Gives the short side of each `likely` branch a copy for when all lanes take it. Only vectorize
// may follow.
bool version_likely_branches(Function& function);
NIR_CONTRACT(version_likely_branches, .keeps = AllButLoopForm, .optional = true);

}  // namespace indium::nir
