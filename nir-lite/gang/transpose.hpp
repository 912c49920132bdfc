// Between packed vectors, which hold each lane's components side by side (AoS), and one vector for
// each component (SoA):
//
//   <x0, y0, x1, y1, x2, y2, x3, y3>  =>  <x0, x1, x2, x3> and <y0, y1, y2, y3>
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Component `index` of each of `width` lanes. The calls for one vector repeat each other's work,
// which number_values then shares.
Value* unpack_component(Builder& b, Value* packed, unsigned width, unsigned index);

Value* pack_components(Builder& b, std::span<Value* const> components);

}  // namespace indium::nir
