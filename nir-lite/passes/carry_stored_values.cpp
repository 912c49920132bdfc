#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

bool is_plain(const Value* access, Op op) {
  return access != nullptr && access->is(op) && !access->attributes.is_volatile;
}

// The last write before the end of `block`, looking back while there is only one way in.
const Value* last_write(const Block* block) {
  constexpr unsigned most_blocks = 4;
  for (unsigned seen = 0; seen < most_blocks; ++seen) {
    for (const Value* value = block->last(); value != nullptr; value = value->previous())
      if (value->is(Writes) || value->is(Op::Call)) return value;
    if (block->predecessors().size() != 1) break;
    block = block->predecessors()[0];
  }
  return nullptr;
}

const Value* only_write(const Loop& loop) {
  const Value* only = nullptr;
  for (const Block* block : loop.blocks) {
    for (const Value* value : *block) {
      if (!value->is(Writes) && !value->is(Op::Call)) continue;
      if (only != nullptr) return nullptr;
      only = value;
    }
  }
  return only;
}

bool carry(const Loop& loop, const Dominance& dominance) {
  if (!loop.children.empty() || loop.preheader == nullptr || loop.latch == nullptr) return false;
  const Value* store = only_write(loop);
  const Value* first = last_write(loop.preheader);
  if (!is_plain(store, Op::Store) || !is_plain(first, Op::Store) ||
      store->operand(0) != first->operand(0) ||
      store->operand(1)->type != first->operand(1)->type ||
      !dominance.dominates(store->block(), loop.latch))
    return false;

  Value* carried = nullptr;
  for (Value* load : *store->block()) {
    if (load == store) break;
    if (!is_plain(load, Op::Load) || load->operand(0) != store->operand(0) ||
        load->type != store->operand(1)->type)
      continue;
    if (carried == nullptr) {
      carried = Builder(loop.header).phi(load->type);
      carried->add_incoming(first->operand(1), loop.preheader);
      carried->add_incoming(store->operand(1), loop.latch);
    }
    load->replace_and_erase(carried);
  }
  return carried != nullptr;
}

}  // namespace

bool carry_stored_values(Function& function) {
  const Dominance dominance(function);
  const Loops loops(function, dominance);
  bool changed = false;
  for (const auto& loop : loops.all()) changed |= carry(*loop, dominance);
  return changed;
}

}  // namespace indium::nir
