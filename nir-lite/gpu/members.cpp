// A warp's threads may part at any branch and need never meet again, so those that happen to be
// active at a collective are not all that will reach it. Instead each thread keeps the set of lanes
// that are on the same path, by votes among a larger set that it already knows:
//
//   %all = sub_group_ballot true, -1
//   %then = sub_group_ballot %condition, %all
//   branch %condition, then, join
// then:
//   sub_group_shuffle %x, %lane, %then
// join:
//   sub_group_shuffle %y, %lane, %all      // Everybody comes here, so this waits for them.
//
// Where only some come to a join, the others vote "no" on the edge by which they pass it by. All
// vote in the order of the schedule, so no two votes wait for each other.
#include <map>
#include <utility>

#include "nir-lite/analysis/schedule.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool has_instruction(const Block* block, bool (*predicate)(const Value&)) {
  for (const Value* value : *block)
    if (predicate(*value)) return true;
  return false;
}

Value* vote(Builder& b, Value* choice, Value* members) {
  return b.emit(Op::SubGroupBallot, i64, {choice, members});
}

class MemberTracker {
 public:
  explicit MemberTracker(Function& kernel) : schedule_(kernel) {}

  void run() {
    find_needs();
    for (Block* block : schedule_.blocks()) {
      if (!needed_[block]) continue;
      std::vector<Value*> operations;
      for (Value* value : *block)
        if (is_sub_group_operation(*value)) operations.push_back(value);
      members_[block] = find_members(block);
      for (Value* operation : operations) operation->add_operand(members_[block]);
      if (const Loop* loop = schedule_.loop_closed_by(block))
        members_[loop->header]->add_incoming(members_[block], block);
    }
    for (const auto& [positions, sets] : refusals_) {
      Block* edge =
          split_edge(schedule_.blocks()[positions.first], schedule_.blocks()[positions.second]);
      Builder b(edge->terminator());
      for (Value* members : sets) vote(b, b.constant(boolean, 0), members);
    }
  }

 private:
  // The nearest dominator that is in the same loops, or for a header the preheader.
  Block* anchor_of(const Block* block) const {
    const Loop* loop = schedule_.loops.loop_of(block);
    if (loop != nullptr && loop->header == block) return loop->preheader;
    Block* above = schedule_.dominance.parent(block);
    while (above != nullptr && schedule_.loops.loop_of(above) != loop)
      above = schedule_.dominance.parent(above);
    return above;
  }

  void find_needs() {
    std::vector<const Block*> pending;
    for (const Block* block : schedule_.blocks())
      if (has_instruction(block, is_sub_group_operation)) pending.push_back(block);
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      if (block == nullptr || std::exchange(needed_[block], true)) continue;
      pending.push_back(anchor_of(block));
      if (const Loop* loop = schedule_.loops.loop_of(block)) pending.push_back(loop->latch);
    }

    for (const Block* block : schedule_.blocks())
      if (has_instruction(block, [](const Value& value) { return value.is(Convergent); }))
        pending.push_back(block);
    while (!pending.empty()) {
      const Block* block = pending.back();
      pending.pop_back();
      if (!std::exchange(meets_others_[block], true))
        pending.insert(pending.end(), block->predecessors().begin(), block->predecessors().end());
    }
  }

  Value* find_members(Block* block) {
    Builder b(block->first_non_phi());
    Block* anchor = anchor_of(block);
    if (anchor == nullptr) return vote(b, b.constant(boolean, 1), b.constant(i64, ~uint64_t{0}));
    Value* known = members_[anchor];
    if (schedule_.loops.loop_of(anchor) != schedule_.loops.loop_of(block)) {
      Value* phi = b.phi(i64);
      phi->add_incoming(known, anchor);
      return phi;
    }
    Value* exit = anchor->terminator();
    if (exit->is(Op::Branch) && block->predecessors() == std::vector{anchor}) {
      b.move_before(exit);
      Value* condition = exit->operand(0);
      return vote(b, exit->blocks()[0] == block ? condition : b.invert(condition), known);
    }
    return add_refusals(anchor, block) ? vote(b, b.constant(boolean, 1), known) : known;
  }

  // Returns whether any lane of the anchor can pass the block by.
  bool add_refusals(const Block* anchor, const Block* block) {
    const unsigned end = schedule_.position(block);
    bool has_barrier = false;
    for (unsigned at = schedule_.position(anchor) + 1; at < end; ++at)
      has_barrier |= has_instruction(schedule_.blocks()[at], is_group_barrier);
    bool found = false;
    for (unsigned at = schedule_.position(anchor); at < end; ++at) {
      if (!schedule_.dominance.dominates(anchor, schedule_.blocks()[at])) continue;
      for (const Block* to : schedule_.blocks()[at]->successors()) {
        if (schedule_.position(to) <= end) continue;
        found = true;
        // A barrier waits for a thread that skips it to end, and one that has ended needs no vote.
        if (!has_barrier || meets_others_[to])
          refusals_[{at, schedule_.position(to)}].push_back(members_[anchor]);
      }
    }
    return found;
  }

  const Schedule schedule_;
  BlockTable<bool> needed_;
  BlockTable<bool> meets_others_;  // It leads to a barrier or a collective.
  BlockTable<Value*> members_;
  // For an edge, by its ends' positions: the sets in which its lanes vote "no", in order.
  std::map<std::pair<unsigned, unsigned>, std::vector<Value*>> refusals_;
};

}  // namespace

bool track_members(Function& kernel) {
  if (!any_instruction(kernel, is_sub_group_operation)) return false;
  MemberTracker(kernel).run();
  return true;
}

}  // namespace indium::nir
