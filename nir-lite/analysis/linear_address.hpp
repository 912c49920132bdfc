#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// An address as a sum of multiples of values, plus a constant.
struct LinearAddress {
  std::map<uint32_t, uint64_t> terms;  // Factors by Value::id.
  int64_t constant = 0;

  // With `small_objects` it looks through the widening of 32-bit indices. Two such addresses are
  // then as far apart as they seem, provided that both are accessed.
  static LinearAddress of(const Value* pointer, bool small_objects);
};

}  // namespace indium::nir
