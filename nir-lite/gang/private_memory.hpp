// Scalar expansion of private variables: each gets a copy for every work-item, interleaved where
// that is possible.
//
//   int array[1000];  =>  int array[1000][slots];
//   array[i] = 1;         array[i][lane] = 1;
#pragma once

#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Hands out private memory. Each variable gets one piece with room for every slot, and a work-item
// owns one slot: its linear ID if values must outlive its gang, or else its lane.
class PrivateMemory {
 public:
  ItemParam slot = ItemParam::Lane;

  uint64_t bytes_per_slot() const { return bytes_per_slot_; }
  // Returns the variable's place. The number of slots must be a multiple of 16.
  uint64_t reserve(uint64_t size, uint32_t align);
  // The work-item's own `size` bytes at a place, where the slots are `size` apart.
  Value* address(Builder& b, uint64_t place, uint64_t size) const;
  // The start of a place, for what the whole group shares.
  static Value* shared_address(Builder& b, uint64_t place);

 private:
  uint64_t bytes_per_slot_ = 0;
};

// Moves allocas to private memory. One whose address is never seen is interleaved, so that a gang
// finds its lanes' copies of an element side by side. One of up to 1 KiB starts as zeros, as it
// would if this variant of the kernel had been able to promote it.
bool lower_allocas(Function& function, PrivateMemory* memory);
NIR_CONTRACT(lower_allocas, .needs = HasItemParams | NoMemoryCopies, .keeps = AllButLoopForm,
             .gives = NoAllocas);

}  // namespace indium::nir
