// Passes that make a work-item's code vectorise better. All need canonical loops.
#pragma once

#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Turns code that does the same to each component of vectors, as in `c.x += a.x * s; c.y += ...`,
// into operations on whole vectors, so that split_vectors has the choice.
bool join_components(Function& function);

// Splits OpenCL vectors into components, except where a gang does better to keep each work-item's
// components side by side. Leaves extracts of composes for fold.
bool split_vectors(Function& function, const GangTarget& target);

// Rewrites a loop variable that starts at a varying value and moves in uniform steps as that value
// plus a uniform counter, so that it keeps its shape and need not be saved at barriers.
bool split_inductions(Function& function);

// Turns a work-item's accesses to neighbouring scalars, such as the fields of a struct, into one
// vector access. A gang then transposes where it would have gathered.
bool combine_accesses(Function& function, const GangTarget& target);

// Makes addresses in one block that differ by a constant into offsets from the first of them. They
// then share a register, a vector of indices, or a test for being consecutive.
bool share_addresses(Function& function, const GangTarget& target);

// Unrolls loops in which each work-item reads along a row of its own, for combine_accesses.
bool unroll_row_walks(Function& function, const GangTarget& target);

}  // namespace indium::nir
