#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::intel {

// Makes up for what IGC or the hardware does otherwise than nir-lite defines it.
bool adapt_operations(nir::Function& kernel, uint32_t sub_group_size);

}  // namespace indium::intel
