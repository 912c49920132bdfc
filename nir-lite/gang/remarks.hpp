// Optimisation remarks, for indium-profile and `--emit remarks`:
//
//   out[i] = table[in[i]];  =>  gather: each work-item loads from an address of its own
#pragma once

#include "nir-lite/gang/vectorize.hpp"
#include "nir-lite/ir/remarks.hpp"

namespace indium::nir {

// Tells where the lanes of a gang cannot stay together: in memory, or in a loop.
void remark_on_lanes(const Function& scalar, const VectorizeOptions& options, Remarks& remarks);

// Tells how many work-items run a region at once.
void remark_on_width(const Function& region, Gang gang, Remarks& remarks);

}  // namespace indium::nir
