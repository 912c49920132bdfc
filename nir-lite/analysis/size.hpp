#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

inline size_t count_instructions(std::span<Block* const> blocks) {
  size_t size = 0;
  for (const Block* block : blocks)
    for (const Value* value = block->first(); value != nullptr; value = value->next()) ++size;
  return size;
}

// The same, for a machine that takes an instruction for each lane of a vector.
inline size_t count_lanes(std::span<Block* const> blocks) {
  size_t size = 0;
  for (const Block* block : blocks)
    for (const Value* value : *block) size += value->type.lanes;
  return size;
}

}  // namespace indium::nir
