// Alias analysis of loads and stores.
#pragma once

#include "nir-lite/analysis/linear_address.hpp"

namespace indium::nir {

// What a load or a store moves.
inline Type accessed_type(const Value* access) {
  return access->is(Op::Store) ? access->operand(1)->type : access->type;
}

inline bool is_plain_access(const Value* value) {
  return (value->is(Op::Load) || value->is(Op::Store)) && !value->attributes.is_volatile;
}

// Judged by address spaces, and by the objects that mark_objects found.
bool may_share_object(const Value* access, const Value* other);

// The bytes that a load or a store touches.
struct Footprint {
  explicit Footprint(const Value* access)
      : access(access), address(LinearAddress::of(access->operand(0), true)) {}

  // It takes a value that both addresses are made from to be the same in both, so it says nothing
  // about different iterations of a loop that changes the value.
  bool may_overlap(const Footprint& other) const;

  const Value* access;
  LinearAddress address;
};

}  // namespace indium::nir
