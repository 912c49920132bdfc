#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::intel {

// Makes up for what IGC or the hardware does otherwise than nir-lite defines it.
bool adapt_operations(nir::Function& kernel, uint32_t sub_group_size);

// Turns generic pointers into global ones, whose top byte tells if they are really local or
// private. Accesses branch on it.
bool tag_generic_pointers(nir::Function& kernel);

}  // namespace indium::intel
