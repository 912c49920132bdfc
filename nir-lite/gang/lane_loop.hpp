// Scalarisation, for operations that have no vector form:
//
//   atomic_xchg(&p[i], 1);  =>  for (bits = mask_bits(active); bits != 0; bits &= bits - 1)
//                                 atomic_xchg(&p[i[ctz(bits)]], 1);
#pragma once

#include <array>

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

// Does something once for each active lane, in a loop. Vectors pass through the stack, which keeps
// the code small however wide the gang is.
class LaneLoop {
 public:
  explicit LaneLoop(Builder& builder) : b(builder) {}

  // Gets the lane's number as an i64 and its share of each input; returns its result, or null.
  using Body = std::function<Value*(Value* lane, std::span<Value* const> inputs)>;
  // Returns the results side by side, with anything in the inactive lanes. `result` is the type of
  // one lane's, or void.
  Value* run(Value* mask, std::span<Value* const> inputs, Type result, const Body& body);

  // Stack memory that the next use of this object overwrites.
  Value* scratch(size_t index, uint64_t size);
  // The same without a loop, where every lane is active.
  Value* run_all(unsigned width, std::span<Value* const> inputs, const Body& body);

 private:
  Builder& b;
  std::array<Value*, 6> scratch_{};
};

}  // namespace indium::nir
