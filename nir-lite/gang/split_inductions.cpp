#include <algorithm>

#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

// The operand by which `next` moves on from `phi`, or null.
Value* step_of(const Value* next, const Value* phi) {
  if (!next->is(Op::Add) && !next->is(Op::Sub) && !next->is(Op::PtrAdd)) return nullptr;
  if (next->operand(0) == phi) return next->operand(1);
  return next->is(Op::Add) && next->operand(1) == phi ? next->operand(0) : nullptr;
}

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

void split(const Loop& loop, Value* phi) {
  Value* start = phi->incoming(loop.preheader);
  Value* next = phi->incoming(loop.latch);
  const Op advance = phi->type.is_pointer() ? Op::PtrAdd : Op::Add;

  Builder b(next);
  Value* counter = Builder(loop.header).phi(phi->type.as_int());
  Value* moved = b.binary(next->is(Op::Sub) ? Op::Sub : Op::Add, counter, step_of(next, phi));
  counter->add_incoming(b.constant(counter->type, 0), loop.preheader);
  counter->add_incoming(moved, loop.latch);
  // Steps of one cannot take the counter past the count, and so cannot make it wrap.
  if (next->is(Op::Add) && step_of(next, phi)->constant_bits() == 1)
    compare_counter_instead(phi, start, counter, loop);
  next->replace_and_erase(b.binary(advance, start, moved));
  b.move_before(loop.header->first_non_phi());
  phi->replace_and_erase(b.binary(advance, start, counter));
}

}  // namespace

bool split_inductions(Function& function) {
  const Divergence divergence = group_divergence(function);
  std::vector<std::pair<const Loop*, Value*>> found;
  for (const auto& loop : divergence.schedule.loops.all()) {
    for (Value* phi : loop->header->phis()) {
      const Value* step = step_of(phi->incoming(loop->latch), phi);
      if (step != nullptr && !phi->type.is_vector() && divergence.shape(step).is_uniform() &&
          !divergence.shape(phi->incoming(loop->preheader)).is_uniform())
        found.emplace_back(loop.get(), phi);
    }
  }
  // Two phis never share their next value, since it has only one varying operand.
  for (const auto& [loop, phi] : found) split(*loop, phi);
  return !found.empty();
}

}  // namespace indium::nir
