// Between packed vectors, which hold each lane's components side by side, and one vector for each
// component.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Component `index` of each of `width` lanes. The calls for one vector repeat each other's work,
// which number_values then shares.
Value* unpack_component(Builder& b, Value* packed, unsigned width, unsigned index);

Value* pack_components(Builder& b, std::span<Value* const> components);

}  // namespace indium::nir
