// The first parameters of a kernel, a region of one or a callee, on its way to the vectoriser. They
// replace the work-item queries:
//
//   func @row() -> i64 {   =>  func @row(%x: i64, %y: i64, ...) -> i64 {
//     %y = local_id i64 y        return %y
//     return %y                }
//   }
#pragma once

#include "nir-lite/gang/divergence.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

enum class ItemParam : uint8_t {
  LocalX,
  LocalY,
  LocalZ,
  LinearId,
  Lane,  // In the gang, and so in the sub-group.
  SubGroupId,
  // The rest are the same throughout a group.
  PrivateMemory,
  Slots,        // The number of work-items for which private memory is laid out.
  UniformsIn,   // Uniform values that earlier regions left.
  UniformsOut,  // Where this region leaves them; each gang must find the old ones.
};
constexpr unsigned item_param_count = 10;
constexpr unsigned first_group_param = static_cast<unsigned>(ItemParam::PrivateMemory);

inline Value* param(const Function& function, ItemParam which) {
  return function.params()[static_cast<unsigned>(which)];
}

// They go before any parameters that the function has.
void add_item_params(Function& function);
bool has_item_params(const Function& function);

// Gives a lowered kernel and its callees the parameters, in place of the queries that they answer.
bool bind_work_item(Function& kernel);
NIR_CONTRACT(bind_work_item, .needs = Expanded, .keeps = Everything & ~IsKernel,
             .gives = HasItemParams, .edits_callees = true);

// Makes each call pass on those of the parameters that its callee has come to use, and only those.
void forward_item_params(Function& kernel);

// What is the same for all work-items of a group, if no memory changes under them. That serves
// estimates; `gangs_run_apart` drops the assumption.
Divergence group_divergence(const Function& function, bool gangs_run_apart = false);
// The shapes in a typical gang: one row, by default a register's worth.
Divergence row_divergence(const Function& function, const GangTarget& target, unsigned columns = 0,
                          unsigned axis = 0);

}  // namespace indium::nir
