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

void split(const Loop& loop, Value* phi) {
  Value* start = phi->incoming(loop.preheader);
  Value* next = phi->incoming(loop.latch);
  const Op advance = phi->type.is_pointer() ? Op::PtrAdd : Op::Add;

  Builder b(next);
  Value* counter = Builder(loop.header).phi(phi->type.as_int());
  Value* moved = b.binary(next->is(Op::Sub) ? Op::Sub : Op::Add, counter, step_of(next, phi));
  counter->add_incoming(b.constant(counter->type, 0), loop.preheader);
  counter->add_incoming(moved, loop.latch);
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
