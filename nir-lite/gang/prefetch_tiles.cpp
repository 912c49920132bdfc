// A tile's rows lie pages apart, so a core's own prefetchers do not follow them, and the copy waits
// for memory. The work between the barriers is time enough to fetch the next tile.
//
//   loop:                       =>  loop:
//     %v = load i32 %p                %v = load i32 %p
//     store %tile, %v                 store %tile, %v
//     barrier scope=work_group        %next = ptr_add global* %p, %step
//                                     prefetch %next
//                                     barrier scope=work_group
#include <algorithm>
#include <utility>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr unsigned deepest_address = 24;

// How much integers and addresses grow in one trip of a loop. A wrong guess costs only speed.
class Growth {
 public:
  Growth(const Loop& loop, const Loops& loops, Builder& builder)
      : loop_(loop), loops_(loops), b(builder) {}

  // Null if it is not known. It may leave dead code.
  Value* of(Value* value, unsigned depth = deepest_address) {
    if (is_outside(value)) return b.constant(value->type.as_int(), 0);
    if (depth == 0 || value->type.is_vector()) return nullptr;
    if (!known_[value])
      known_[value] =
          folded(value->is(Op::Phi) ? of_phi(value, depth - 1) : of_operation(value, depth - 1));
    return *known_[value];
  }

 private:
  static bool is_zero(const Value* growth) { return growth->constant_bits() == 0; }

  bool is_outside(const Value* value) const {
    return value->block() == nullptr || !loops_.contains(&loop_, value->block());
  }

  Value* folded(Value* value) {
    if (value == nullptr || !value->is(Lanewise)) return value;
    std::vector<uint64_t> inputs;
    for (const Value* operand : value->operands()) {
      if (!operand->constant_bits()) return value;
      inputs.push_back(*operand->constant_bits());
    }
    const std::optional<uint64_t> result = evaluate_lane(*value, inputs);
    return result ? b.constant(value->type, *result) : value;
  }

  Value* of_phi(Value* phi, unsigned depth) {
    const Loop& own = *loops_.loop_of(phi->block());
    if (phi->block() != own.header) return nullptr;
    if (&own != &loop_) return of(phi->incoming(own.preheader), depth);
    const Value* next = phi->incoming(loop_.latch);
    if (!next->is(Op::Add) && !next->is(Op::PtrAdd)) return nullptr;
    Value* step = next->operand(next->operand(0) == phi ? 1 : 0);
    return std::ranges::count(next->operands(), phi) == 1 && is_outside(step) ? step : nullptr;
  }

  Value* of_operation(Value* value, unsigned depth) {
    if (!value->is_speculatable()) return nullptr;
    std::vector<Value*> in;
    for (Value* operand : value->operands()) in.push_back(of(operand, depth));
    if (std::ranges::count(in, nullptr) != 0) return nullptr;
    const Type type = value->type.as_int();
    if (std::ranges::all_of(in, is_zero)) return b.constant(type, 0);
    switch (value->op) {
      case Op::PtrAdd:
      case Op::Add: return b.add(in[0], in[1]);
      case Op::Sub: return b.sub(in[0], in[1]);
      case Op::Trunc:
      case Op::SExt:
      case Op::ZExt: return b.resize(in[0], type, true);
      case Op::Mul:
        if (is_zero(in[0])) return b.mul(value->operand(0), in[1]);
        [[fallthrough]];
      case Op::Shl:
      case Op::AShr:
      case Op::LShr:
        return is_zero(in[1]) ? b.binary(value->op, in[0], value->operand(1)) : nullptr;
      default: return nullptr;
    }
  }

  const Loop& loop_;
  const Loops& loops_;
  Builder& b;
  ValueTable<std::optional<Value*>> known_;
};

bool goes_to_local_memory(const Value* value, unsigned depth = 2) {
  return std::ranges::any_of(value->uses(), [&](Use use) {
    const Value* user = use.user;
    if (user->is(Op::Store)) return use.index == 1 && user->operand(0)->type.space == Space::Local;
    const bool passes_on = user->is(Op::Extract) || user->is(Op::Phi) || user->is(Op::Select);
    return passes_on && depth != 0 && goes_to_local_memory(user, depth - 1);
  });
}

// The cores do follow a row that goes on where it stopped.
bool is_far(const Value* step) {
  constexpr uint64_t longest_followed = 128;
  return step->constant_bits().value_or(UINT64_MAX) > longest_followed;
}

// The prefetches come after the copies, so that those can still be combined.
bool prefetch_for(Block* block, const Loop& loop, const Loops& loops) {
  bool changed = false;
  std::vector<Value*> pointers;
  for (Value* value : *block) {
    if (value->is(Op::Load) && value->operand(0)->type.space == Space::Global &&
        goes_to_local_memory(value))
      pointers.push_back(value->operand(0));
    if (pointers.empty() || !(value->is(Terminator) || value->is(Op::Barrier))) continue;
    Builder b(value);
    Growth growth(loop, loops, b);
    for (Value* pointer : std::exchange(pointers, {}))
      if (Value* step = growth.of(pointer); step != nullptr && is_far(step))
        b.emit(Op::Prefetch, void_type, {b.ptr_add(pointer, step)});
    changed = true;
  }
  return changed;
}

}  // namespace

bool prefetch_tiles(Function& kernel) {
  const Dominance dominance(kernel);
  const Loops loops(kernel, dominance);
  BlockTable<bool> heads_loop_with_barrier;
  for (const Block* block : kernel.blocks())
    if (const Loop* loop = loops.loop_of(block))
      for (const Value* value : *block)
        heads_loop_with_barrier[loop->header] |= is_group_barrier(*value);

  bool changed = false;
  for (Block* block : kernel.blocks()) {
    const Loop* loop = loops.loop_of(block);
    while (loop != nullptr && !heads_loop_with_barrier[loop->header]) loop = loop->parent;
    if (loop != nullptr) changed |= prefetch_for(block, *loop, loops);
  }
  return changed;
}

}  // namespace indium::nir
