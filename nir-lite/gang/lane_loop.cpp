#include "nir-lite/gang/lane_loop.hpp"

#include <algorithm>

namespace indium::nir {

Value* LaneLoop::scratch(size_t index, uint64_t size) {
  Value*& memory = scratch_.at(index);
  if (memory == nullptr) memory = b.alloca_bytes(size, 64);
  memory->attributes.size = std::max(memory->attributes.size, size);
  return memory;
}

Value* LaneLoop::run_all(unsigned width, std::span<Value* const> inputs, const Body& body) {
  std::vector<Value*> results;
  for (unsigned lane = 0; lane < width; ++lane) {
    std::vector<Value*> shares;
    for (Value* input : inputs) {
      const unsigned count = input->type.lanes / width;
      shares.push_back(b.slice(input, lane * count, count));
    }
    Value* result = body(b.constant(i64, lane), shares);
    if (result != nullptr && !result->type.is_void()) results.push_back(result);
  }
  return results.empty() ? nullptr : b.compose(results);
}

Value* LaneLoop::run(Value* mask, std::span<Value* const> inputs, Type result, const Body& body) {
  const unsigned width = mask->type.lanes;
  std::vector<Value*> spilled;
  for (Value* input : inputs) {
    spilled.push_back(scratch(spilled.size(), input->type.size()));
    b.store(spilled.back(), input);
  }
  const Type results = result.with_lanes(result.lanes * width);
  Value* collected = result.is_void() ? nullptr : scratch(inputs.size(), results.size());
  Value* active = b.emit(Op::MaskBits, i64, {mask});
  Value* zero = b.constant(i64, 0);

  Block* before = b.block();
  Block* loop = b.function().add_block();
  Block* after = b.function().add_block();
  b.branch(b.compare(Op::INe, active, zero), loop, after);

  b.move_to_end(loop);
  Value* remaining = b.phi(i64);
  remaining->add_incoming(active, before);
  Value* lane = b.unary(Op::Ctz, remaining);
  auto share_of = [&](Value* memory, Type type) {
    return b.ptr_add(memory, b.binary_with(Op::Mul, lane, type.size()));
  };
  std::vector<Value*> shares;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Type type = inputs[index]->type.with_lanes(inputs[index]->type.lanes / width);
    shares.push_back(b.load(type, share_of(spilled[index], type)));
  }
  Value* one = body(lane, shares);
  if (collected != nullptr) b.store(share_of(collected, result), one);
  Value* rest = b.binary(Op::And, remaining, b.binary_with(Op::Sub, remaining, 1));
  remaining->add_incoming(rest, b.block());
  b.branch(b.compare(Op::INe, rest, zero), loop, after);

  b.move_to_end(after);
  return collected != nullptr ? b.load(results, collected) : nullptr;
}

}  // namespace indium::nir
