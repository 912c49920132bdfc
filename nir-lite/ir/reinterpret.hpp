#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// A value as if it were stored at `offset`, which may be negative.
struct Piece {
  Value* value;
  int64_t offset;
};

// What a load of `type` at offset 0 would give. Pieces must not overlap.
Value* reinterpret(Builder& b, std::span<const Piece> pieces, Type type);

}  // namespace indium::nir
