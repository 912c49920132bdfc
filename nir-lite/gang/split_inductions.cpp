// Rewrites a varying induction variable in terms of a uniform one:
//
//   %i = phi i64 entry: %x, latch: %next  =>  %counter = phi i64 entry: 0, latch: %moved
//   %next = add i64 %i, 64                    %i = add i64 %x, %counter
//                                             %moved = add i64 %counter, 64
#include <algorithm>

#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

// `for (i = start; i < start + count; ++i)` runs as often for every work-item.
void compare_counter_instead(Value* phi, const Value* start, Value* counter, const Loop& loop) {
  const Value* exit = loop.header->terminator();
  if (!exit->is(Op::Branch) || std::ranges::count(loop.exits, exit->blocks()[1]) == 0) return;
  Value* test = exit->operand(0);
  if (!test->is(Op::SLt) || test->operand(0) != phi) return;
  const Value* end = test->operand(1);
  if (!end->is(Op::Add) || !end->attributes.no_signed_wrap ||
      std::ranges::count(end->operands(), start) == 0)
    return;
  test->set_operand(0, counter);
  test->set_operand(1, end->operand(end->operand(0) == start ? 1 : 0));
}

// A variable of a loop: a phi of its header, and the values by which that gets to the next trip.
class Induction {
 public:
  Induction(const Loop& loop, Value* phi, const Divergence& divergence)
      : loop_(loop), phi_(phi), divergence_(divergence), members_{phi} {}

  // Whether it only ever moves by uniform steps, be it several times in a trip or in inner loops.
  bool find_members() {
    constexpr size_t most_members = 32;
    add(phi_->incoming(loop_.latch));
    for (size_t next = 1; next < members_.size(); ++next) {
      const Value* member = members_[next];
      if (next == most_members || member->block() == nullptr ||
          !divergence_.schedule.loops.contains(&loop_, member->block()))
        return false;
      if (member->is(Op::Phi) && member->block() != loop_.header) {
        if (!divergence_.is_converged(member->block())) return false;
        for (Value* operand : member->operands()) add(operand);
      } else if (const std::optional<size_t> step = step_operand(member)) {
        add(member->operand(1 - *step));
      } else {
        return false;
      }
    }
    return members_.size() > 1;
  }

  // Each member becomes the start plus an offset, which moves as the member did.
  void split() const {
    Value* start = phi_->incoming(loop_.preheader);
    const Type type = phi_->type.as_int();
    Function& function = loop_.header->function();
    ValueTable<Value*> offsets;
    offsets[start] = function.constant(type, 0);
    for (Value* member : members_)
      offsets[member] = Builder(member).insert(
          function.create(member->is(Op::PtrAdd) ? Op::Add : member->op, type));
    for (const Value* member : members_) {
      if (const std::optional<size_t> step = step_operand(member)) {
        offsets[member]->add_operand(offsets[member->operand(1 - *step)]);
        offsets[member]->add_operand(member->operand(*step));
      }
      for (Block* from : member->blocks())
        offsets[member]->add_incoming(offsets[member->incoming(from)], from);
    }

    // Steps of one cannot take the counter past the count, and so cannot make it wrap.
    const Value* next = phi_->incoming(loop_.latch);
    if (next->is(Op::Add) && next->operand(0) == phi_ && next->operand(1)->constant_bits() == 1)
      compare_counter_instead(phi_, start, offsets[phi_], loop_);
    for (Value* member : members_) {
      Builder b(member->is(Op::Phi) ? member->block()->first_non_phi() : member);
      member->replace_and_erase(
          b.binary(start->type.is_pointer() ? Op::PtrAdd : Op::Add, start, offsets[member]));
    }
  }

 private:
  void add(Value* value) {
    if (std::ranges::count(members_, value) == 0) members_.push_back(value);
  }

  std::optional<size_t> step_operand(const Value* value) const {
    if (!value->is(Op::Add) && !value->is(Op::Sub) && !value->is(Op::PtrAdd)) return std::nullopt;
    if (divergence_.shape(value->operand(1)).is_uniform()) return 1;
    if (value->is(Op::Add) && divergence_.shape(value->operand(0)).is_uniform()) return 0;
    return std::nullopt;
  }

  const Loop& loop_;
  Value* phi_;
  const Divergence& divergence_;
  std::vector<Value*> members_;
};

}  // namespace

bool split_inductions(Function& function) {
  const Divergence divergence = group_divergence(function);
  bool changed = false;
  for (const auto& loop : divergence.schedule.loops.all()) {
    for (Value* phi : loop->header->phis()) {
      // The offset of an outer loop's variable is new, and has no shape.
      if (divergence.shape(phi).kind == Shape::Kind::Unknown || phi->type.is_vector() ||
          divergence.shape(phi->incoming(loop->preheader)).is_uniform())
        continue;
      Induction induction(*loop, phi, divergence);
      if (!induction.find_members()) continue;
      induction.split();
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::nir
