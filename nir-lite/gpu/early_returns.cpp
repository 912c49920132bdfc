#include <utility>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

bool is_return(const Value& value) { return value.is(Op::Return); }

bool names_work_item(const Value& value) {
  return value.is(Op::LocalId) || value.is(Op::LocalLinearId) || value.is(Op::SubGroupId) ||
         value.is(Op::SubGroupLocalId);
}

std::vector<Value*> find_all(const Function& kernel, bool (*matches)(const Value&)) {
  std::vector<Value*> found;
  for (const Block* block : kernel.blocks())
    for (Value* value : *block)
      if (matches(*value)) found.push_back(value);
  return found;
}

ValueTable<bool> find_what_follows_from_ids(const Function& kernel) {
  ValueTable<bool> follows;
  for (std::vector<Value*> pending = find_all(kernel, names_work_item); !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Use& use : value->uses())
      if (!std::exchange(follows[use.user], true)) pending.push_back(use.user);
  }
  return follows;
}

// Whether a barrier lies between a branch on the work-item's ID and the place where its sides meet.
bool some_may_miss_a_barrier(const Function& kernel) {
  const ValueTable<bool> follows_from_ids = find_what_follows_from_ids(kernel);
  const Dominance after(kernel, Dominance::Direction::Backward);
  BlockTable<bool> seen;
  for (const Block* fork : reverse_postorder(kernel)) {
    if (seen[fork] || !follows_from_ids[fork->terminator()]) continue;
    for (std::vector<const Block*> pending = {fork}; !pending.empty();) {
      const Block* block = pending.back();
      pending.pop_back();
      for (const Block* next : block->successors()) {
        if (next == after.parent(fork) || std::exchange(seen[next], true)) continue;
        for (const Value* value : *next)
          if (is_group_barrier(*value)) return true;
        pending.push_back(next);
      }
    }
  }
  return false;
}

Value* make_room_for_counter(Builder& b) {
  const auto uses =
      find_all(b.function(), [](const Value& value) { return value.is(Op::LocalMemory); });
  Value* start = b.emit(Op::LocalMemory, Type::pointer(Space::Local));
  Value* rest = b.ptr_offset(start, return_counter_size);
  for (Value* use : uses) use->replace_uses_with(rest);
  return start;
}

constexpr Attributes in_group{.align = sizeof(uint32_t), .scope = Scope::WorkGroup};

Value* add_to(Builder& b, Value* counter, uint32_t amount) {
  Attributes adding = in_group;
  adding.combine = Combine::Add;
  return b.emit(Op::AtomicUpdate, i32, {counter, b.constant(i32, amount)}, adding);
}

void barrier(Builder& b) { b.emit(Op::Barrier, void_type, {}, {.scope = Scope::WorkGroup}); }

// Nobody counts between the two barriers, so all read the same. The access also keeps a code
// generator from merging them.
Value* meet_and_read(Builder& b, Value* counter) {
  barrier(b);
  Value* count = add_to(b, counter, 0);
  barrier(b);
  return count;
}

}  // namespace

bool attend_barriers_after_returning(Function& kernel) {
  const std::vector<Value*> barriers = find_all(kernel, is_group_barrier);
  if (barriers.empty() || !some_may_miss_a_barrier(kernel)) return false;

  Builder b(kernel.entry()->first());
  Value* finished = make_room_for_counter(b);
  b.emit(Op::AtomicStore, void_type, {finished, b.constant(i32, 0)}, in_group);
  barrier(b);
  for (Value* original : barriers) {
    b.move_before(original);
    meet_and_read(b, finished);
    original->erase();
  }

  // One exit, so that a thread's work-items are together again there.
  Block *exit = kernel.add_block(), *wait = kernel.add_block(), *end = kernel.add_block();
  for (Value* early : find_all(kernel, is_return)) {
    b.move_to_end(early->block());
    early->erase();
    b.jump(exit);
  }
  b.move_to_end(exit);
  add_to(b, finished, 1);
  Value* items = b.query(Op::LocalSize, 0);
  for (const unsigned axis : {1, 2}) items = b.mul(items, b.query(Op::LocalSize, axis));
  b.jump(wait);
  b.move_to_end(wait);
  b.branch(b.compare(Op::IEq, b.resize(meet_and_read(b, finished), i64), items), end, wait);
  b.move_to_end(end);
  b.ret();
  return true;
}

}  // namespace indium::nir
