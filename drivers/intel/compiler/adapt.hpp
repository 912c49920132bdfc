#pragma once

#include "nir-lite/abi/launch_block.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::intel {

// Makes up for what IGC or the hardware does otherwise than nir-lite defines it.
bool adapt_operations(nir::Function& kernel, uint32_t sub_group_size);

// Turns generic pointers into global ones, whose top byte tells if they are really local or
// private. Accesses branch on it.
bool tag_generic_pointers(nir::Function& kernel);

// A barrier waits for threads that have ended, so the common, if undefined, `if (id >= n) return;`
// before one would hang the GPU. Where that may happen, those that return go on attending barriers
// until all have returned. They count themselves in bytes that are added to the start of local
// memory.
bool attend_barriers_after_returning(nir::Function& kernel);
constexpr uint32_t return_counter_size = abi::max_alignment;

}  // namespace indium::intel
