// Runtime unrolling of a loop in which each work-item walks along a row of its own. The
// neighbouring loads can then be combined, and the gang transposes them instead of gathering:
//
//   for (i = 0; i < n; ++i)  =>  for (i = 0; i < n && n - i >= 8; i += 8)
//     sum += row[i];               { sum += row[i]; ...; sum += row[i + 7]; }
//                                for (; i < n; ++i) sum += row[i];
#include <algorithm>
#include <cstdlib>

#include "nir-lite/analysis/linear_address.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

constexpr unsigned least_copies = 4;
// With twice the copies, a short loop needs each cache line for fewer trips.
constexpr size_t short_body_size = 24;
constexpr size_t max_body_size = 80;

// A loop with no other control flow than a test such as `low < high`, one side of which is a
// counter that moves towards the other in steps of one.
struct CountedLoop {
  const Loop* loop;
  const Value* test;
  std::vector<Value*> body;  // With the header's instructions, and without phis and terminators.
};

// By how much a phi of the header moves on in each trip, or 0 if it is no such counter.
int64_t step_of(const Value* phi, const Loop& loop) {
  if (!phi->is(Op::Phi) || phi->block() != loop.header) return 0;
  const Value* next = phi->incoming(loop.latch);
  if ((!next->is(Op::Add) && !next->is(Op::Sub) && !next->is(Op::PtrAdd)) ||
      next->operand(0) != phi)
    return 0;
  const Value* step = next->operand(1);
  const uint64_t bits = step->constant_bits().value_or(0);
  return sign_extend(next->is(Op::Sub) ? -bits : bits, step->type.bits);
}

std::optional<CountedLoop> match_counted(const Loop& loop, const Divergence& divergence) {
  const Value* branch = loop.header->terminator();
  if (!branch->is(Op::Branch) || !divergence.schedule.loops.contains(&loop, branch->blocks()[0]) ||
      divergence.schedule.loops.contains(&loop, branch->blocks()[1]))
    return std::nullopt;
  const Value* test = branch->operand(0);
  constexpr Op orders[] = {Op::SLt, Op::SLe, Op::ULt, Op::ULe};
  if (std::ranges::count(orders, test->op) == 0 || !test->operand(0)->type.is_int() ||
      !divergence.shape(test).is_uniform())
    return std::nullopt;
  const auto approaches = [&](size_t side, int64_t step) {
    const Block* limit_home = test->operand(1 - side)->block();
    return step_of(test->operand(side), loop) == step &&
           (limit_home == nullptr || !divergence.schedule.loops.contains(&loop, limit_home));
  };
  if (!approaches(0, 1) && !approaches(1, -1)) return std::nullopt;

  CountedLoop counted{&loop, test};
  for (const Block* block : loop.blocks) {
    if (block != loop.header && (!block->terminator()->is(Op::Jump) || block->first()->is(Op::Phi)))
      return std::nullopt;
    for (Value* value = block->first_non_phi(); !value->is(Terminator); value = value->next())
      counted.body.push_back(value);
  }
  return counted.body.size() <= max_body_size ? std::optional(counted) : std::nullopt;
}

bool walks_rows(const CountedLoop& counted, const Divergence& divergence, bool small_objects) {
  const Loop& loop = *counted.loop;
  const auto has_other_effect = [&](const Value* value) {
    return value->has_effect() && (!is_plain_access(value) || value->block() == loop.header);
  };
  if (!divergence.is_converged(loop.header) || std::ranges::any_of(counted.body, has_other_effect))
    return false;
  return std::ranges::any_of(counted.body, [&](const Value* access) {
    if (!is_plain_access(access)) return false;
    const Type type = accessed_type(access);
    const Shape lanes = divergence.shape(access->operand(0));
    if (type.is_vector() || type.bits < 32 ||
        (lanes.is_strided() && std::abs(lanes.stride) < int64_t{least_copies} * type.size()))
      return false;
    LinearAddress address = LinearAddress::of(access->operand(0), small_objects);
    uint64_t step = 0;
    for (const Value* phi : loop.header->phis())
      step += address.terms[phi->id()] * step_of(phi, loop);
    return step == type.size() || -step == type.size();
  });
}

// The original loop stays, to run the last iterations.
void unroll(const CountedLoop& counted) {
  const Loop& loop = *counted.loop;
  const unsigned copies = least_copies * (counted.body.size() <= short_body_size ? 2 : 1);
  Function& function = loop.header->function();
  Block* header = function.add_block();
  Block* body = function.add_block();
  loop.preheader->terminator()->replace_block(loop.header, header);

  Builder b(header);
  const std::vector<Value*> phis = loop.header->phis();
  std::vector<Value*> carried;
  ValueTable<Value*> current;
  auto now = [&](Value* value) { return current[value] != nullptr ? current[value] : value; };
  for (Value* phi : phis) {
    Value* copy = current[phi] = carried.emplace_back(b.phi(phi->type));
    copy->add_incoming(phi->incoming(loop.preheader), loop.preheader);
    phi->remove_incoming(loop.preheader);
    phi->add_incoming(copy, header);
  }
  Value* low = now(counted.test->operand(0));
  Value* high = now(counted.test->operand(1));
  Value* left = b.sub(high, low);
  Value* enough = b.compare(Op::ULe, b.constant(left->type, copies), left);
  Value* some = b.compare(counted.test->op, low, high);
  b.branch(b.binary(Op::And, some, enough), body, loop.header);

  b.move_to_end(body);
  for (unsigned round = 0; round < copies; ++round) {
    for (Value* value : counted.body) {
      Value* copy = b.insert(function.create_like(*value));
      for (Value* operand : value->operands()) copy->add_operand(now(operand));
      current[value] = copy;
    }
    std::vector<Value*> next;
    for (const Value* phi : phis) next.push_back(now(phi->incoming(loop.latch)));
    for (size_t index = 0; index < phis.size(); ++index) current[phis[index]] = next[index];
  }
  for (size_t index = 0; index < phis.size(); ++index)
    carried[index]->add_incoming(current[phis[index]], body);
  b.jump(header);
}

}  // namespace

bool unroll_row_walks(Function& function, const GangTarget& target) {
  const Divergence divergence = row_divergence(function, target);
  std::vector<CountedLoop> chosen;
  for (const auto& loop : divergence.schedule.loops.all()) {
    std::optional<CountedLoop> counted = match_counted(*loop, divergence);
    if (counted && walks_rows(*counted, divergence, target.small_objects))
      chosen.push_back(std::move(*counted));
  }
  for (const CountedLoop& counted : chosen) unroll(counted);
  return !chosen.empty();
}

}  // namespace indium::nir
