#include <algorithm>

#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

constexpr unsigned most_address_steps = 12;

// The block's last use of memory, if that is a plain store.
Value* last_store(const Block* block) {
  if (!block->terminator()->is(Op::Jump)) return nullptr;
  Value* value = block->terminator()->previous();
  while (value != nullptr && value->is(Pure)) value = value->previous();
  return value != nullptr && value->is(Op::Store) && !value->attributes.is_volatile ? value
                                                                                    : nullptr;
}

bool are_alike(const Value* a, const Value* b, unsigned& steps_left) {
  if (a == b) return true;
  if (steps_left == 0 || a->op != b->op || a->type != b->type) return false;
  if (a->is(Op::Constant)) return a->literals == b->literals;
  if (!a->is(Lanewise) || a->attributes != b->attributes) return false;
  --steps_left;
  for (size_t index = 0; index < a->operands().size(); ++index)
    if (!are_alike(a->operand(index), b->operand(index), steps_left)) return false;
  return true;
}

// What both arms share is defined before either, and so before the place where they meet.
Value* compute_again(Builder& b, Value* one, const Value* other) {
  if (one == other || one->is(Op::Constant)) return one;
  std::vector<Value*> operands;
  for (size_t index = 0; index < one->operands().size(); ++index)
    operands.push_back(compute_again(b, one->operand(index), other->operand(index)));
  return b.emit(one->op, one->type, operands, one->attributes);
}

bool merge_last_stores(Block* join) {
  Value* first = last_store(join->predecessors()[0]);
  Value* second = last_store(join->predecessors()[1]);
  unsigned steps_left = most_address_steps;
  if (first == nullptr || second == nullptr || first->attributes != second->attributes ||
      first->operand(1)->type != second->operand(1)->type ||
      !are_alike(first->operand(0), second->operand(0), steps_left))
    return false;
  Builder b(join->first_non_phi());
  b.line = first->line;
  Value* pointer = compute_again(b, first->operand(0), second->operand(0));
  Value* data = b.phi(first->operand(1)->type);
  b.emit(Op::Store, void_type, {pointer, data}, first->attributes);
  for (Value* store : {first, second}) {
    data->add_incoming(store->operand(1), store->block());
    store->erase();
  }
  return true;
}

// Only the two arms of one branch, so that the join is never the header of a loop.
bool joins_two_arms(const Block* block) {
  const auto& arms = block->predecessors();
  return arms.size() == 2 && arms[0]->predecessors().size() == 1 &&
         std::ranges::equal(arms[0]->predecessors(), arms[1]->predecessors());
}

}  // namespace

bool merge_stores(Function& function) {
  bool changed = false;
  for (Block* block : function.blocks())
    while (joins_two_arms(block) && merge_last_stores(block)) changed = true;
  return changed;
}

}  // namespace indium::nir
