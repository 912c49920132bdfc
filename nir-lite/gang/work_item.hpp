// The parameters of a kernel, or of a region of one, on its way to the vectoriser.
#pragma once

#include "nir-lite/gang/divergence.hpp"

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
  Slots,     // The number of work-items for which private memory is laid out.
  CellsIn,   // Uniform values that earlier regions left.
  CellsOut,  // Where this region leaves them; each gang must find the old ones.
};
constexpr unsigned item_param_count = 10;
constexpr unsigned first_group_param = static_cast<unsigned>(ItemParam::PrivateMemory);

inline Value* param(const Function& function, ItemParam which) {
  return function.params()[static_cast<unsigned>(which)];
}

void add_item_params(Function& function);

// Gives a lowered kernel the parameters, in place of the queries that they answer.
bool bind_work_item(Function& kernel);

// What is the same for all work-items of a group.
Divergence group_divergence(const Function& function);

// The shapes in a typical gang: one row, by default a register's worth.
Divergence row_divergence(const Function& function, const GangTarget& target, unsigned columns = 0,
                          unsigned axis = 0);

}  // namespace indium::nir
