// The loop stays, for the trips that are left over:
//
//   for (; i < n; i += step) body    =>    while (i < n && (n - i) / 4 >= step) { four bodies }
//                                          for (; i < n; i += step) body
#include "nir-lite/gpu/runtime_unrolling.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "nir-lite/analysis/linear_address.hpp"
#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

// A loop that goes on at least as long as its counter is below a bound.
struct CountedLoop {
  const Loop* loop;
  Value* exit_branch;
  Block* inside;  // Where that goes on.
  Value* counter;
  Value* step;
  bool tests_next;  // It compares the counter after the step.
  Value* bound;
  Op less;
};

std::optional<CountedLoop> as_counted(const Loop& loop, const Loops& loops) {
  if (!loop.children.empty() || loop.exits.size() != 1 || loop.exits[0]->predecessors().size() != 1)
    return std::nullopt;
  Value* branch = loop.exits[0]->predecessors()[0]->terminator();
  const bool stays_if_true = branch->blocks()[1] == loop.exits[0];
  const Value& test = *branch->operand(0);
  const bool is_signed = test.is(Op::SLt) || test.is(Op::SLe);
  if (!is_signed && !test.is(Op::ULt) && !test.is(Op::ULe) &&
      !test.is(stays_if_true ? Op::INe : Op::IEq))
    return std::nullopt;
  const bool is_mirrored = !stays_if_true && !test.is(Op::IEq);
  Value *tested = test.operand(is_mirrored ? 1 : 0), *bound = test.operand(is_mirrored ? 0 : 1);
  const auto is_invariant = [&](const Value* value) {
    return value->block() == nullptr || !loops.contains(&loop, value->block());
  };
  for (Value* counter : loop.header->phis()) {
    const Value* next = counter->incoming(loop.latch);
    if ((tested != counter && tested != next) || !next->is(Op::Add)) continue;
    const size_t own = next->operand(0) == counter ? 0 : 1;
    Value* step = next->operand(1 - own);
    if (next->operand(own) == counter && is_invariant(step) && is_invariant(bound))
      return CountedLoop{&loop,
                         branch,
                         branch->blocks()[stays_if_true ? 0 : 1],
                         counter,
                         step,
                         tested == next,
                         bound,
                         is_signed ? Op::SLt : Op::ULt};
  }
  return std::nullopt;
}

// The largest comes first.
std::vector<unsigned> factors_for(const Loop& loop) {
  size_t size = 0;
  bool loads = false;
  for (const Block* block : loop.blocks) {
    for (const Value* value : *block) {
      if (value->is(Convergent) || value->is(AtomicAccess) || value->attributes.is_volatile)
        return {};
      size += value->type.lanes;
      loads |= value->is(Op::Load) && !value->attributes.invariant;
    }
  }
  if (loads && size <= 32) return {16, 4};
  if (loads && size <= 64) return {8, 2};
  return size <= (loads ? 160 : 64) ? std::vector{4U} : std::vector<unsigned>();
}

// `entry` jumps to the loop. The result is the block that does so afterwards.
Block* put_copies_before(const CountedLoop& counted, Block* entry, unsigned factor, CloneMap& map) {
  const Loop& loop = *counted.loop;
  Function& function = entry->function();
  const std::vector<Value*> phis = loop.header->phis();
  Block *header = function.add_block(), *exit = function.add_block();
  entry->terminator()->set_block(0, header);
  Builder(exit).jump(loop.header);

  Builder b(header);
  std::vector<Value*> firsts;
  for (Value* phi : phis) {
    firsts.push_back(b.phi(phi->type));
    firsts.back()->add_incoming(phi->incoming(entry), entry);
    phi->remove_incoming(entry);
    phi->add_incoming(firsts.back(), exit);
  }
  Value* tested = counted.counter->incoming(exit);
  if (counted.tests_next) tested = b.add(tested, counted.step);
  Value* room = b.binary_with(Op::LShr, b.sub(counted.bound, tested), std::countr_zero(factor));
  Value* fits = b.binary(Op::And, b.compare(counted.less, tested, counted.bound),
                         b.compare(Op::ULe, counted.step, room));
  b.branch(fits, header, exit);

  std::vector<Value*> carried = firsts;
  Block* previous = header;
  for (unsigned trip = 0; trip < factor; ++trip) {
    clone_blocks(loop.blocks, function, map);
    previous->terminator()->set_block(0, map.blocks[loop.header]);
    previous = map.blocks[loop.latch];
    Value* test = map.values[counted.exit_branch];
    Builder(test).jump(map.blocks[counted.inside]);
    test->erase();
    for (size_t index = 0; index < phis.size(); ++index)
      std::exchange(map.values[phis[index]], carried[index])->replace_and_erase(carried[index]);
    std::ranges::transform(phis, carried.begin(), [&](const Value* phi) {
      Value* next = phi->incoming(loop.latch);
      return map.values[next] != nullptr ? map.values[next] : next;
    });
  }
  previous->terminator()->set_block(0, header);
  for (size_t index = 0; index < phis.size(); ++index)
    firsts[index]->add_incoming(carried[index], previous);
  return exit;
}

}  // namespace

bool unroll_at_run_time(Function& function) {
  constexpr size_t most_loops = 64;  // In a kernel with more, none is likely to matter.
  const Loops loops(function, Dominance(function));
  if (loops.all().size() > most_loops) return false;
  bool changed = false;
  for (const auto& loop : loops.all()) {
    const std::optional<CountedLoop> counted = as_counted(*loop, loops);
    if (!counted) continue;
    Block* entry = loop->preheader;
    CloneMap map;
    for (const unsigned factor : factors_for(*loop))
      entry = put_copies_before(*counted, entry, factor, map);
    changed |= entry != loop->preheader;
  }
  return changed;
}

bool anchor_addresses(Function& function) {
  constexpr int64_t farthest = 1 << 20;
  struct Anchor {
    Value* pointer;
    int64_t constant;
  };
  bool changed = false;
  for (const Block* block : function.blocks()) {
    std::map<std::map<uint32_t, uint64_t>, Anchor> anchors;
    for (Value* access : *block) {
      if (!access->is(Op::Load) && !access->is(Op::Store)) continue;
      Value* pointer = access->operand(0);
      const Space space = pointer->type.space;
      if ((space != Space::Global && space != Space::Constant) || access->attributes.invariant)
        continue;
      const LinearAddress address = LinearAddress::of(pointer, true);
      const Anchor& anchor =
          anchors.try_emplace(address.terms, Anchor{pointer, address.constant}).first->second;
      const auto distance =
          static_cast<int64_t>(uint64_t(address.constant) - uint64_t(anchor.constant));
      if (anchor.pointer == pointer || anchor.pointer->type != pointer->type ||
          distance < -farthest || distance > farthest)
        continue;
      access->set_operand(0, Builder(access).ptr_offset(anchor.pointer, distance));
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::nir
