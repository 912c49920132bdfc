// Blocks where paths meet are kept even when they are empty: they say where work-items reconverge,
// and dropping an empty header would merge two nested loops into one.
#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// How many lanes' worth of simple instructions may run needlessly to save a branch.
constexpr unsigned speculation_budget = 12;

unsigned speculation_cost(const Value& value) {
  return value.is(Slow) || !value.is_speculatable() ? speculation_budget + 1 : value.type.lanes;
}

// Stops counting beyond the budget.
unsigned speculation_cost(const Block* block) {
  unsigned cost = 0;
  for (const Value* value : *block) {
    if (value->is(Terminator) || cost > speculation_budget) break;
    cost += speculation_cost(*value);
  }
  return cost;
}

// Of the selects that would replace two of a block's incoming edges.
unsigned select_cost(const Block* join, const Block* a, const Block* b) {
  unsigned cost = 0;
  for (const Value* phi : join->phis())
    if (phi->incoming(a) != phi->incoming(b)) cost += phi->type.lanes;
  return cost;
}

bool has_one_predecessor(const Block* block) { return block->predecessors().size() == 1; }
bool leads_to(const Block* from, const Block* to) {
  return std::ranges::count(from->successors(), to) != 0;
}

// Where a block that has one way in and one way out leads; otherwise the block itself.
Block* beyond(Block* block) {
  return has_one_predecessor(block) && block->successors().size() == 1 ? block->successors()[0]
                                                                       : block;
}

void jump_instead(Block* block, Block* target) {
  Value* old = block->terminator();
  Builder(old).jump(target);
  old->erase();
}

bool fold_constant_branches(Function& function) {
  bool changed = false;
  for (Block* block : function.blocks()) {
    const Value* exit = block->terminator();
    if (!exit->is(Op::Branch)) continue;
    const Value* condition = exit->operand(0);
    if (!condition->is(Op::Constant) && !condition->is(Op::Undef)) continue;
    const size_t untaken = condition->constant_bits().value_or(0);
    for (Value* phi : exit->blocks()[untaken]->phis()) phi->remove_incoming(block);
    jump_instead(block, exit->blocks()[1 - untaken]);
    changed = true;
  }
  return changed;
}

// One pass over a function whose blocks are all reachable, and stay so until they are emptied.
class Sweep {
 public:
  explicit Sweep(Function& function) : function_(function) {}

  bool run() {
    const std::vector<Block*> order = reverse_postorder(function_);
    BlockTable<bool> seen;
    for (const Block* block : order) {
      seen[block] = true;
      for (const Block* successor : block->successors()) is_header_[successor] |= seen[successor];
    }
    bool changed = false;
    for (Block* block : order) {
      // A simpler arm may let the branch above it go too.
      for (Block* at = block; at->first() != nullptr && simplify(at); at = at->predecessors()[0]) {
        changed = true;
        if (!has_one_predecessor(at)) break;
      }
    }
    function_.erase_blocks(emptied_);
    return changed;
  }

 private:
  bool simplify(Block* block) {
    bool changed = false;
    while (block->terminator()->is(Op::Branch)
               ? convert_to_selects(block) || skip_empty_successor(block) ||
                     merge_conditions(block) || skip_decided_branch(block)
               : absorb_successor(block) || skip_decided_branch(block))
      changed = true;
    return changed;
  }

  // Moves all but the terminator of `from` to the end of `to`, and drops `from`.
  void dissolve(Block* from, Block* to) {
    from->terminator()->erase();
    for (Value* value : *from) value->move_to(to, to->terminator());
    emptied_.push_back(from);
  }

  bool absorb_successor(Block* block) {
    if (block->successors().empty()) return false;
    Block* next = block->successors()[0];
    if (!has_one_predecessor(next)) return false;
    for (Value* phi : next->phis()) phi->replace_and_erase(phi->operand(0));
    block->terminator()->erase();
    for (Value* value : *next) value->move_to(block);
    for (Block* successor : block->successors())
      for (Value* phi : successor->phis()) phi->replace_block(next, block);
    emptied_.push_back(next);
    return true;
  }

  bool skip_empty_successor(Block* block) {
    for (Block* next : block->successors()) {
      Block* target = beyond(next);
      if (target == next || !next->first()->is(Op::Jump) || leads_to(block, target)) continue;
      for (Value* phi : target->phis()) phi->replace_block(next, block);
      block->terminator()->replace_block(next, target);
      dissolve(next, block);
      return true;
    }
    return false;
  }

  // Makes one edge from `head` out of the two that reach `join` for each value of its condition.
  static void select_incoming(Block* head, const Block* join, Block* if_true, Block* if_false) {
    Builder builder(head->terminator());
    for (Value* phi : join->phis()) {
      Value* a = phi->incoming(if_true);
      Value* b = phi->incoming(if_false);
      phi->remove_incoming(if_true);
      phi->remove_incoming(if_false);
      phi->add_incoming(a == b ? a : builder.select(head->terminator()->operand(0), a, b), head);
    }
  }

  // Diamonds and triangles.
  bool convert_to_selects(Block* head) {
    Block* arms[] = {head->successors()[0], head->successors()[1]};
    Block* join = beyond(arms[0]);
    if (join != beyond(arms[1])) return false;
    unsigned cost = 0;
    for (Block*& arm : arms) {
      if (arm == join)
        arm = head;
      else
        cost += speculation_cost(arm);
    }
    if (cost > speculation_budget ||
        cost + select_cost(join, arms[0], arms[1]) > speculation_budget)
      return false;
    for (Block* arm : arms)
      if (arm != head) dissolve(arm, head);
    select_incoming(head, join, arms[0], arms[1]);
    jump_instead(head, join);
    return true;
  }

  // The two branches of `a && b` or `a || b`, which share a target.
  bool merge_conditions(Block* head) {
    for (size_t side : {0, 1}) {
      Block* second = head->successors()[side];
      Block* shared = head->successors()[1 - side];
      if (!has_one_predecessor(second) || !second->terminator()->is(Op::Branch) ||
          !leads_to(second, shared))
        continue;
      const unsigned cost = speculation_cost(second);
      if (cost > speculation_budget ||
          cost + select_cost(shared, head, second) > speculation_budget)
        continue;
      const bool same_side = second->successors()[1 - side] == shared;
      Block* other = second->successors()[same_side ? side : 1 - side];
      Value* condition = second->terminator()->operand(0);
      dissolve(second, head);
      select_incoming(head, shared, side == 0 ? second : head, side == 0 ? head : second);
      for (Value* phi : other->phis()) phi->replace_block(second, head);

      Value* branch = head->terminator();
      Builder builder(branch);
      if (!same_side) condition = builder.invert(condition);
      branch->set_operand(
          0, builder.binary(side == 0 ? Op::And : Op::Or, branch->operand(0), condition));
      branch->set_block(side, other);
      return true;
    }
    return false;
  }

  // Leaps over a block that only branches on a phi, when this edge makes the phi a constant.
  bool skip_decided_branch(Block* block) {
    for (Block* next : block->successors()) {
      Value* phi = next->first();
      if (!phi->is(Op::Phi) || phi->uses().size() != 1 || is_header_[next] ||
          has_one_predecessor(next) || !phi->next()->is(Op::Branch) ||
          phi->next()->operand(0) != phi)
        continue;
      const std::optional<uint64_t> truth = phi->incoming(block)->constant_bits();
      if (!truth) continue;
      Block* target = next->successors()[1 - *truth];
      if (leads_to(block, target)) continue;
      for (Value* merged : target->phis()) merged->add_incoming(merged->incoming(next), block);
      phi->remove_incoming(block);
      block->terminator()->replace_block(next, target);
      return true;
    }
    return false;
  }

  Function& function_;
  BlockTable<bool> is_header_;
  std::vector<Block*> emptied_;
};

}  // namespace

bool simplify_control_flow(Function& function) {
  for (bool changed = false;; changed = true) {
    bool progress = fold_constant_branches(function);
    progress |= remove_unreachable_blocks(function);
    progress |= Sweep(function).run();
    if (!progress) return changed;
  }
}

}  // namespace indium::nir
