#pragma once

#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::intel {

// These make up for what IGC or the hardware does otherwise than nir-lite defines it. IGC's
// faults were seen in 1.0.12504 unless a comment says otherwise. It is not chosen until run time,
// so every workaround is on for all versions.
bool adapt_integers(nir::Function& kernel, uint32_t sub_group_size);
NIR_CONTRACT(adapt_integers, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::AllButLoopForm);

bool adapt_floats(nir::Function& kernel);
NIR_CONTRACT(adapt_floats, .needs = nir::Expanded, .keeps = nir::AllButLoopForm);

bool adapt_joins(nir::Function& kernel);
NIR_CONTRACT(adapt_joins, .needs = nir::IsKernel | nir::Reducible, .keeps = nir::Everything);

// A zero that the kernel gets at run time, so that IGC knows nothing of it.
nir::builtins::Expr unknown_zero(nir::Builder& b, nir::Type type);

// Lets what replaces a value use that value's result.
inline nir::builtins::Expr copy_of(nir::Builder& b, const nir::Value& value) {
  const std::vector<nir::Value*> operands(value.operands().begin(), value.operands().end());
  return {b, b.emit(value.op, value.type, operands, value.attributes)};
}

}  // namespace indium::intel
