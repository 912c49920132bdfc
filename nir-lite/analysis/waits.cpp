#include "nir-lite/analysis/waits.hpp"

#include <algorithm>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/analysis/trip_count.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr unsigned search_depth = 8;
// A loop that is longer has work of its own.
constexpr size_t longest_idle_loop = 60;
// A counter that wraps sooner picks among flags, and does not search a table.
constexpr uint64_t smallest_table = 128;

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

bool is_choice(const Value& value) { return value.is(Op::Phi) || value.is(Op::Select); }

std::span<Value* const> choices_of(const Value& choice) {
  return choice.operands().subspan(choice.is(Op::Select) ? 1 : 0);
}

bool soon_repeats(const Value& value) {
  const bool wraps = value.is(Op::And) || value.is(Op::URem) || value.is(Op::SRem);
  return wraps && value.operand(1)->constant_bits().value_or(smallest_table) < smallest_table - 1;
}

class LoopJudge {
 public:
  LoopJudge(const Loop& loop, const Loops& loops, const Dominance& dominance)
      : loop_(loop), loops_(loops), dominance_(dominance) {}

  bool waits_in_group(std::span<const Value* const> polls) const {
    return !meets_group_on_every_trip() && waits(polls);
  }

  // The barriers let one work-item poll, and tell the others through local memory.
  bool waits_as_group(std::span<const Value* const> polls) const {
    return meets_group_on_every_trip() && std::ranges::any_of(polls, [&](const Value* poll) {
             return poll->is(Op::Call) || (poll->operand(0)->type.space != Space::Local &&
                                           !poll->uses().empty() && !moves_on(poll->operand(0)));
           });
  }

 private:
  bool waits(std::span<const Value* const> polls) const {
    bool is_counted = false;
    for (const Value* test : exit_tests(loop_, loops_, dominance_)) {
      if (is_retry_test(*test->operand(0))) return false;
      is_counted |= moves_on(test->operand(0));
    }
    const bool works = has_work();
    return std::ranges::any_of(polls, [&](const Value* poll) {
      if (!poll->is(Op::Call)) {
        const bool only_reads = poll->is(Op::Load) || poll->is(Op::AtomicLoad);
        if (moves_on(poll->operand(0)) || (works && takes_a_number(*poll, polls))) return false;
        if (works && is_counted && (only_reads || !can_take_a_lock(*poll))) return false;
      }
      return decides_a_branch(*poll);
    });
  }

  bool has_work() const {
    std::unordered_set<const Value*> changing;
    const auto changes = [&](const Value* value) { return changing.contains(value); };
    for (const Block* block : loop_.blocks) {
      for (const Value* value : *block) {
        if (value->type.is_float()) return true;
        if (value->is(Accesses) && !value->attributes.invariant) {
          const bool is_data = !value->is(AtomicAccess) && !is_poll(*value);
          if (is_data && value->operand(0)->type.space != Space::Private) return true;
          changing.insert(value);
        } else if (value->is(Op::Phi) || std::ranges::any_of(value->operands(), changes)) {
          changing.insert(value);
        }
      }
    }
    return changing.size() > longest_idle_loop;
  }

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
      if (is_choice(*next))
        std::ranges::copy(choices_of(*next), std::back_inserter(pending));
      else if (may_step_back(*next, *phi) || (depends_on_poll(next) && !is_link(*next)))
        return false;
    }
    return true;
  }

  // As in `i ^= 1`, or in `if (...) --i; ++i`.
  bool may_step_back(const Value& step, const Value& phi) const {
    if (step.is(Op::Xor)) return step.operand(1)->is(Op::Constant);
    return step.is(Op::Add) && step.operand(0) != &phi && contains(step.operand(0)) &&
           is_choice(*step.operand(0));
  }

  // As in a linked list, or the forest of a union-find.
  static bool is_link(const Value& value) { return value.is(Op::Load) || value.is(Op::AtomicLoad); }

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
      if (!contains(next) || soon_repeats(*next) || !seen.insert(next).second) continue;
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

  // Whether every trip but the first has just what the loop last read from `address`.
  bool is_read_anew(const Value* value, const Value* address) const {
    std::unordered_set<const Value*> seen;
    bool was_read = false;
    for (std::vector<const Value*> pending{value}; !pending.empty();) {
      const Value* next = without_casts(pending.back());
      pending.pop_back();
      if (!contains(next) || !seen.insert(next).second) continue;
      if (is_choice(*next))
        std::ranges::copy(choices_of(*next), std::back_inserter(pending));
      else if (next->is(Accesses) && are_alike(next->operand(0), address))
        was_read = true;
      else
        return false;
    }
    return was_read;
  }

  // The test of whether a compare-and-swap found the value that had been read before it. Somebody
  // else has made progress whenever that fails.
  bool is_retry_test(const Value& test) const {
    if (!is_equality(test)) return false;
    for (size_t side : {0, 1}) {
      const Value* swap = without_casts(test.operand(side));
      if (swap->is(Op::AtomicCompareSwap) && are_alike(test.operand(1 - side), swap->operand(1)) &&
          is_read_anew(swap->operand(1), swap->operand(0)))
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
            const bool writes =
                next->is(Op::Store) || next->is(Op::CopyMemory) || next->is(Op::Call);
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
  const bool copies = value.is(Op::CopyMemory);
  if (!value.is(Accesses) || (value.type.is_void() && !copies)) return false;
  const Space space = value.operand(copies ? 1 : 0)->type.space;
  return (value.is(AtomicAccess) || value.attributes.is_volatile) && space != Space::Private &&
         space != Space::Constant;
}

WaitFinder::WaitFinder(std::span<Function* const> callees_first) {
  for (const Function* function : callees_first)
    if (any_instruction(*function, [&](const Value& value) {
          return may_poll(value) &&
                 (value.is(Op::Call) || value.is(Op::CopyMemory) || !value.uses().empty());
        }))
      pollers_.insert(function);
}

bool WaitFinder::may_poll(const Value& value) const {
  return is_poll(value) || pollers_.contains(value.callee);
}

WaitFinder::Waits WaitFinder::find(const Function& function) const {
  if (!pollers_.contains(&function)) return {};
  const Dominance dominance(function);
  const Loops loops(function, dominance);
  BlockTable<std::vector<const Value*>> polls;  // By header.
  for (const Block* block : dominance.preorder())
    for (const Value* value : *block)
      if (may_poll(*value))
        for (const Loop* loop = loops.loop_of(block); loop != nullptr; loop = loop->parent)
          polls[loop->header].push_back(value);

  Waits waits;
  for (const auto& loop : loops.all()) {
    Block* header = loop->header;
    if (polls[header].empty()) continue;
    const LoopJudge judge(*loop, loops, dominance);
    waits.as_group |= judge.waits_as_group(polls[header]);
    if (!judge.waits_in_group(polls[header])) continue;
    for (Block* from : header->predecessors())
      if (loops.contains(loop.get(), from)) waits.back_edges.push_back({from, header});
  }
  return waits;
}

}  // namespace indium::nir
