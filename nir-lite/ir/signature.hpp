#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Whether the types of an instruction's operands and result fit its operation.
bool is_well_typed(const Value& instruction);
// Whether it sets only the attributes that its operation takes, and those within their ranges.
bool has_valid_attributes(const Value& instruction);
// Those of `all` that the operation takes.
Attributes attributes_for(Op op, const Attributes& all);

}  // namespace indium::nir
