#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Programs switch features off with constants, and count on the optimiser to remove the uses of
// what is undefined or cannot be compiled. This optimises the functions that lead to such a symbol,
// and no others, whatever the build options.
void drop_dead_uses_of_missing(Module& module);

}  // namespace indium::nir
