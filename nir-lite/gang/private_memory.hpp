#pragma once

#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Hands out private memory. Each variable gets one piece with room for every slot, and a work-item
// owns one slot: its linear ID if values must outlive its gang, or else its lane.
class PrivateMemory {
 public:
  explicit PrivateMemory(ItemParam slot) : slot_(slot) {}

  uint64_t bytes_per_slot() const { return bytes_per_slot_; }
  // Returns the variable's place. The number of slots must be a multiple of 16.
  uint64_t reserve(uint64_t size, uint32_t align);
  // The work-item's own `size` bytes at a place, where the slots are `size` apart.
  Value* address(Builder& b, uint64_t place, uint64_t size) const;

 private:
  ItemParam slot_;
  uint64_t bytes_per_slot_ = 0;
};

// Moves allocas to private memory. One whose address is never seen is interleaved, so that a gang
// finds its lanes' copies of an element side by side.
bool lower_allocas(Function& kernel, PrivateMemory* memory);

}  // namespace indium::nir
