// Addresses for gathers and scatters. In `table[index]`, the base stays a scalar and the indices
// keep their 32 bits:
//
//   %wide = sext i64 %index               =>  base = %table
//   %offset = mul i64 %wide, 4                indices = %index, as i32x4
//   %p = ptr_add global* %table, %offset      scale = 4
#pragma once

#include "nir-lite/gang/lanes.hpp"

namespace indium::nir {

// Addresses that differ freely between lanes, as base + index * scale where they can be. That suits
// gather instructions and scalar addressing modes alike, and often keeps the index to 32 bits.
struct Addresses {
  Value* base = nullptr;  // Null if `indices` holds whole pointers.
  Value* indices = nullptr;
  uint64_t scale = 1;

  static Addresses of(Lanes& lanes, const Value* pointer, bool small_objects);
  // For accesses that go lane by lane. All that is uniform goes into the base, so that in a loop
  // the lanes' offsets are likely to stay as they are.
  static Addresses with_moving_base(Lanes& lanes, const Value* pointer);

  // The pointers for `indices`, or for one lane of them.
  Value* pointers(Builder& b, Value* some_indices) const;
};

}  // namespace indium::nir
