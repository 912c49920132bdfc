#include <algorithm>
#include <cstdlib>

#include "nir-lite/gang/linear_address.hpp"
#include "nir-lite/gang/prepare.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

constexpr unsigned copies = 4;
constexpr size_t max_body_size = 80;

// for (counter = ...; counter < limit; ++counter) body, with no other control flow.
struct CountedLoop {
  const Loop* loop;
  Value* counter;
  const Value* test;
  std::vector<Value*> body;  // With the header's instructions, and without phis and terminators.
};

std::optional<CountedLoop> match_counted(const Loop& loop, const Divergence& divergence) {
  const Value* branch = loop.header->terminator();
  if (!branch->is(Op::Branch) || !divergence.schedule.loops.contains(&loop, branch->blocks()[0]) ||
      divergence.schedule.loops.contains(&loop, branch->blocks()[1]))
    return std::nullopt;
  const Value* test = branch->operand(0);
  if ((!test->is(Op::SLt) && !test->is(Op::ULt)) || !divergence.shape(test).is_uniform())
    return std::nullopt;
  Value* counter = test->operand(0);
  const Block* limit_home = test->operand(1)->block();
  if (!counter->is(Op::Phi) || counter->block() != loop.header || !counter->type.is_int() ||
      (limit_home != nullptr && divergence.schedule.loops.contains(&loop, limit_home)))
    return std::nullopt;
  const Value* next = counter->incoming(loop.latch);
  if (!next->is(Op::Add) || next->operand(0) != counter || next->operand(1)->constant_bits() != 1)
    return std::nullopt;

  CountedLoop counted{&loop, counter, test};
  for (const Block* block : loop.blocks) {
    if (block != loop.header && (!block->terminator()->is(Op::Jump) || block->first()->is(Op::Phi)))
      return std::nullopt;
    for (Value* value = block->first_non_phi(); !value->is(Terminator); value = value->next())
      counted.body.push_back(value);
  }
  return counted.body.size() <= max_body_size ? std::optional(counted) : std::nullopt;
}

bool walks_rows(const CountedLoop& counted, const Divergence& divergence, bool small_objects) {
  if (!divergence.is_converged(counted.loop->header) ||
      std::ranges::any_of(counted.body, &Value::has_effect))
    return false;
  return std::ranges::any_of(counted.body, [&](const Value* load) {
    if (!load->is(Op::Load) || load->type.is_vector() || load->type.bits < 32) return false;
    const Shape lanes = divergence.shape(load->operand(0));
    if (lanes.is_strided() && std::abs(lanes.stride) < int64_t{copies} * load->type.size())
      return false;
    LinearAddress address = LinearAddress::of(load->operand(0), small_objects);
    return address.terms[counted.counter->id()] == load->type.size();
  });
}

// The original loop stays, to run the last iterations.
void unroll(const CountedLoop& counted) {
  const Loop& loop = *counted.loop;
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
  Value* limit = counted.test->operand(1);
  Value* left = b.sub(limit, now(counted.counter));
  Value* enough = b.compare(Op::ULe, b.constant(left->type, copies), left);
  Value* some = b.compare(counted.test->op, now(counted.counter), limit);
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
