// Passes that make a work-item's code vectorise better. Both need canonical loops.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Splits OpenCL vectors into components, except where a gang does better to keep each work-item's
// components side by side. Leaves extracts of composes for fold.
bool split_vectors(Function& function);

// Rewrites a loop variable that starts at a varying value and moves in uniform steps as that value
// plus a uniform counter, so that it keeps its shape and need not be saved at barriers.
bool split_inductions(Function& function);

}  // namespace indium::nir
