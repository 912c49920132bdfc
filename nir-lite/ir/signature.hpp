#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// Whether the types of an instruction's operands and result fit its operation.
bool is_well_typed(const Value& instruction);

}  // namespace indium::nir
