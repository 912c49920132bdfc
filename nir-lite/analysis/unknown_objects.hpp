#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// The launch knows how large the objects are that its pointer arguments point into. This tells
// whether the code can reach any other: by a pointer from memory, from a structure or from a
// number, or by the distance between two pointers.
bool may_reach_unknown_objects(Function& kernel);

// If it does, it may add the difference to a pointer into one object, and so reach another.
bool subtracts_pointers(Function& kernel);

}  // namespace indium::nir
