#pragma once

#include "nir-lite/abi/launch_block.hpp"
#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::intel {

// These make up for what IGC or the hardware does otherwise than nir-lite defines it.
bool adapt_integers(nir::Function& kernel, uint32_t sub_group_size);
bool adapt_floats(nir::Function& kernel);

// Lets what replaces a value use that value's result.
inline nir::builtins::Expr copy_of(nir::Builder& b, const nir::Value& value) {
  const std::vector<nir::Value*> operands(value.operands().begin(), value.operands().end());
  return {b, b.emit(value.op, value.type, operands, value.attributes)};
}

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
