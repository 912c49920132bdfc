// A branch that every lane nearly always takes need not mask them. This is what ISPC calls coherent
// control flow:
//
//   if (likely(c)) a; else b;  =>  if (vote_all(c)) a; else if (c) a; else b;
#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// In a longer function the copies cost more time than they save.
constexpr size_t most_branches = 400;

bool has_short_likely_side(const Block& block, const Dominance& dominance) {
  const Value* branch = block.terminator();
  if (!branch->is(Op::Branch) || !branch->operand(0)->is(Op::Likely)) return false;
  const Block* side = branch->blocks()[0];
  // Only phis may use its values. The block before a loop has other users.
  return side->predecessors().size() == 1 && side->terminator()->is(Op::Jump) &&
         side->phis().empty() && !dominance.dominates(side, side->successors()[0]);
}

void add_unmasked_version(Value* branch) {
  Builder b(branch);
  Function& function = b.function();
  Value* condition = branch->operand(0)->operand(0);
  Block* side = branch->blocks()[0];
  CloneMap copies;
  clone_blocks(std::array{side}, function, copies);
  for (Value* phi : side->successors()[0]->phis()) {
    Value* value = phi->incoming(side);
    phi->add_incoming(value->block() == side ? copies.values[value] : value, copies.blocks[side]);
  }
  branch->set_operand(0, condition);
  Value* vote = b.unary(Op::Likely, b.unary(Op::VoteAll, condition));
  Block* rest = b.split();
  b.branch(vote, copies.blocks[side], rest);
}

}  // namespace

bool version_likely_branches(Function& function) {
  const Dominance dominance(function);
  std::vector<Value*> branches;
  for (const Block* block : function.blocks())
    if (has_short_likely_side(*block, dominance) &&
        !block->terminator()->operand(0)->operand(0)->is(Op::VoteAll))
      branches.push_back(block->terminator());
  if (branches.size() > most_branches) return false;
  std::ranges::for_each(branches, add_unmasked_version);
  return !branches.empty();
}

}  // namespace indium::nir
