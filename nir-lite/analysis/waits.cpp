#include "nir-lite/analysis/waits.hpp"

#include <algorithm>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/analysis/trip_count.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr unsigned search_depth = 8;

bool is_equality(const Value& value) {
  return value.is(Op::IEq) || value.is(Op::INe) || value.is(Op::FEq) || value.is(Op::FNe);
}

const Value* without_casts(const Value* value) {
  while (value->is(Op::Bitcast) || value->is(Op::SpaceCast)) value = value->operand(0);
  return value;
}

// Whether both are computed alike, which a loop that was never optimised does not show by itself.
bool are_alike(const Value* a, const Value* b, unsigned depth = search_depth) {
  a = without_casts(a);
  b = without_casts(b);
  if (a == b) return true;
  return depth != 0 && a->op == b->op && a->is(Lanewise) &&
         std::ranges::equal(a->operands(), b->operands(), [&](const Value* x, const Value* y) {
           return are_alike(x, y, depth - 1);
         });
}

// Whether the value is just what some read of `address` gave, through any phis.
bool was_read_from(const Value* value, const Value* address) {
  std::unordered_set<const Value*> seen;
  bool was_read = false;
  for (std::vector<const Value*> pending{value}; !pending.empty();) {
    const Value* next = without_casts(pending.back());
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (next->is(Op::Phi) || next->is(Op::Select)) {
      const auto choices = next->operands().subspan(next->is(Op::Select) ? 1 : 0);
      pending.insert(pending.end(), choices.begin(), choices.end());
    } else {
      was_read |= next->is(Accesses) && are_alike(next->operand(0), address);
    }
  }
  return was_read;
}

class LoopJudge {
 public:
  LoopJudge(const Loop& loop, const Loops& loops, const Dominance& dominance)
      : loop_(loop), loops_(loops), dominance_(dominance) {}

  bool waits(std::span<const Value* const> polls) const {
    if (meets_group_on_every_trip()) return false;
    bool is_counted = false;
    for (const Value* test : exit_tests(loop_, loops_, dominance_)) {
      if (is_retry_test(*test->operand(0))) return false;
      is_counted |= moves_on(test->operand(0));
    }
    return std::ranges::any_of(polls, [&](const Value* poll) {
      if (!poll->is(Op::Call)) {
        const bool only_reads = poll->is(Op::Load) || poll->is(Op::AtomicLoad);
        if (moves_on(poll->operand(0)) || takes_a_number(*poll, polls)) return false;
        if (is_counted && (only_reads || !can_take_a_lock(*poll))) return false;
      }
      return decides_a_branch(*poll);
    });
  }

 private:
  bool contains(const Value* value) const {
    return value->block() != nullptr && loops_.contains(&loop_, value->block());
  }

  bool meets_group_on_every_trip() const {
    if (loop_.latch == nullptr) return false;
    return std::ranges::any_of(loop_.blocks, [&](const Block* block) {
      if (!dominance_.dominates(block, loop_.latch)) return false;
      for (const Value* value : *block)
        if (is_group_barrier(*value)) return true;
      return false;
    });
  }

  static bool can_take_a_lock(const Value& poll) {
    const Combine how = poll.attributes.combine;
    return poll.is(Op::AtomicCompareSwap) || how == Combine::Exchange || how == Combine::Or;
  }

  // Whether a header's phi is computed anew on every way round, and never just passed on.
  bool is_stepped(const Value* phi) const {
    std::unordered_set<const Value*> seen;
    std::vector<const Value*> pending;
    for (size_t index = 0; index < phi->operands().size(); ++index)
      if (loops_.contains(&loop_, phi->blocks()[index])) pending.push_back(phi->operand(index));
    while (!pending.empty()) {
      const Value* next = pending.back();
      pending.pop_back();
      if (next == phi || !contains(next)) return false;
      if (!seen.insert(next).second) continue;
      if (next->is(Op::Phi) || next->is(Op::Select)) {
        const auto choices = next->operands().subspan(next->is(Op::Select) ? 1 : 0);
        pending.insert(pending.end(), choices.begin(), choices.end());
      } else if (depends_on_poll(next)) {
        return false;
      }
    }
    return true;
  }

  bool depends_on_poll(const Value* value, unsigned depth = 4) const {
    if (!contains(value) || value->is(Op::Phi)) return false;
    if (is_poll(*value) || value->is(Op::Call)) return true;
    return depth != 0 && std::ranges::any_of(value->operands(), [&](const Value* operand) {
             return depends_on_poll(operand, depth - 1);
           });
  }

  // Whether the value is made from one that differs on every trip.
  bool moves_on(const Value* value) const {
    std::unordered_set<const Value*> seen;
    for (std::vector<const Value*> pending{value}; !pending.empty();) {
      const Value* next = pending.back();
      pending.pop_back();
      if (!contains(next) || !seen.insert(next).second) continue;
      if (next->is(Op::Phi) && next->block() == loop_.header) {
        if (is_stepped(next)) return true;
      } else if (next->is(Pure) || next->is(Op::Phi) || next->is(Op::Load)) {
        pending.insert(pending.end(), next->operands().begin(), next->operands().end());
      }
    }
    return false;
  }

  // A semaphore gives back what it should not have taken, so it updates its counter twice.
  bool takes_a_number(const Value& poll, std::span<const Value* const> polls) const {
    if (!poll.is(Op::AtomicUpdate) || poll.attributes.combine != Combine::Add ||
        poll.operand(1)->constant_bits() == 0U || may_be_unpromoted_zero(poll.operand(1)))
      return false;
    return std::ranges::none_of(polls, [&](const Value* other) {
      return other != &poll && other->is(Op::AtomicUpdate) &&
             other->operand(1) != poll.operand(1) && are_alike(other->operand(0), poll.operand(0));
    });
  }

  // Without promotion every variable is a load, of which nothing is known.
  static bool may_be_unpromoted_zero(const Value* value) {
    return value->is(Op::Load) && value->operand(0)->type.space == Space::Private;
  }

  // The test of whether a compare-and-swap found the value that had been read before it. Somebody
  // else has made progress whenever that fails.
  static bool is_retry_test(const Value& test) {
    if (!is_equality(test)) return false;
    for (size_t side : {0, 1}) {
      const Value* swap = without_casts(test.operand(side));
      if (swap->is(Op::AtomicCompareSwap) && are_alike(test.operand(1 - side), swap->operand(1)) &&
          was_read_from(swap->operand(1), swap->operand(0)))
        return true;
    }
    return false;
  }

  // What goes into private memory or a call may come back anywhere.
  bool decides_a_branch(const Value& poll) const {
    std::unordered_set<const Value*> seen;
    for (std::vector<const Value*> pending{&poll}; !pending.empty();) {
      const Value* next = pending.back();
      pending.pop_back();
      if (!contains(next) || !seen.insert(next).second || is_retry_test(*next)) continue;
      if (next->is(Op::Branch) || std::ranges::any_of(next->operands(), [&](const Value* operand) {
            const bool writes = next->is(Op::Store) || next->is(Op::Call);
            const Space space = operand->type.space;
            return writes && operand->type.is_pointer() &&
                   (space == Space::Private || space == Space::Generic);
          }))
        return true;
      if (next != &poll && next->is(AtomicAccess)) continue;
      for (const Use& use : next->uses()) pending.push_back(use.user);
    }
    return false;
  }

  const Loop& loop_;
  const Loops& loops_;
  const Dominance& dominance_;
};

}  // namespace

bool is_poll(const Value& value) {
  if (!value.is(Accesses) || value.type.is_void()) return false;
  const Space space = value.operand(0)->type.space;
  return (value.is(AtomicAccess) || value.attributes.is_volatile) && space != Space::Private &&
         space != Space::Constant;
}

WaitFinder::WaitFinder(std::span<Function* const> callees_first) {
  for (const Function* function : callees_first)
    if (any_instruction(*function, [&](const Value& value) {
          return may_poll(value) && (value.is(Op::Call) || !value.uses().empty());
        }))
      pollers_.insert(function);
}

bool WaitFinder::may_poll(const Value& value) const {
  return is_poll(value) || pollers_.contains(value.callee);
}

std::vector<WaitFinder::BackEdge> WaitFinder::waiting_loops(const Function& function) const {
  if (!pollers_.contains(&function)) return {};
  const Dominance dominance(function);
  const Loops loops(function, dominance);
  BlockTable<std::vector<const Value*>> polls;  // By header.
  for (const Block* block : dominance.preorder())
    for (const Value* value : *block)
      if (may_poll(*value))
        for (const Loop* loop = loops.loop_of(block); loop != nullptr; loop = loop->parent)
          polls[loop->header].push_back(value);

  std::vector<BackEdge> edges;
  for (const auto& loop : loops.all()) {
    Block* header = loop->header;
    if (polls[header].empty() || !LoopJudge(*loop, loops, dominance).waits(polls[header])) continue;
    for (Block* from : header->predecessors())
      if (loops.contains(loop.get(), from)) edges.push_back({from, header});
  }
  return edges;
}

}  // namespace indium::nir
