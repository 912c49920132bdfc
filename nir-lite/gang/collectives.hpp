// Operations across the lanes of a gang. Where a kernel uses sub-groups, a gang is one sub-group.
// A reduction becomes a butterfly of shuffles:
//
//   sub_group_reduce_add(v)  =>  %0 = select i32x4 %active, %v, 0
//                                %1 = shuffle i32x4 %0, undef [1, 0, 3, 2]
//                                %2 = add i32x4 %0, %1
//                                %3 = shuffle i32x4 %2, undef [2, 3, 0, 1]
//                                %sum = add i32x4 %2, %3
#pragma once

#include "nir-lite/gang/lanes.hpp"

namespace indium::nir {

// Combines the active lanes in clusters of `cluster`; every lane gets its cluster's result.
Value* reduce_lanes(Builder& b, Combine how, Value* values, Value* mask, unsigned cluster);

// Each lane gets the combination of the active lanes before it, and of itself if `inclusive`.
Value* scan_lanes(Builder& b, Combine how, Value* values, Value* mask, bool inclusive);

// Emits a sub-group operation on scalars.
void emit_collective(Lanes& lanes, const Value* value, Value* mask);

}  // namespace indium::nir
