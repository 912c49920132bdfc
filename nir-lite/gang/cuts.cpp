#include "nir-lite/gang/cuts.hpp"

#include <algorithm>

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

Block* cut_before(Value* position) {
  Builder b(position);
  Block* rest = b.split();
  Block* cut = b.function().add_block();
  b.jump(cut);
  Builder(cut).jump(rest);
  return cut;
}

// Whether a loop's header does nothing but decide, for the whole group, whether to go on.
bool only_decides(const Loop& loop, const Divergence& divergence) {
  const auto successors = loop.header->successors();
  auto leaves = [&](const Block* to) { return !divergence.schedule.loops.contains(&loop, to); };
  if (!std::ranges::any_of(successors, leaves)) return false;
  for (const Value* value = loop.header->first_non_phi(); !value->is(Terminator);
       value = value->next())
    if (value->has_effect() || !divergence.shape(value).is_uniform()) return false;
  return true;
}

}  // namespace

std::vector<Block*> isolate_barriers(Function& kernel) {
  std::vector<Value*> barriers;
  for (const Block* block : kernel.blocks())
    for (Value* value : *block)
      if (is_group_barrier(*value)) barriers.push_back(value);

  // Last first, so that no instruction moves twice.
  std::vector<Block*> cuts;
  for (auto barrier = barriers.rbegin(); barrier != barriers.rend(); ++barrier) {
    cuts.push_back(cut_before(*barrier));
    (*barrier)->erase();
  }
  return cuts;
}

std::vector<Cut> place_cuts(std::span<Block* const> barriers, const Divergence& divergence) {
  const Schedule& schedule = divergence.schedule;
  BlockTable<bool> is_barrier;
  BlockTable<bool> heads_barrier_loop;
  for (const Block* barrier : barriers) {
    is_barrier[barrier] = true;
    for (const Loop* loop = schedule.loops.loop_of(barrier); loop != nullptr; loop = loop->parent)
      heads_barrier_loop[loop->header] = true;
  }

  // A block's origin is the last place before it at which a region starts or regions merge.
  BlockTable<const Block*> origins;
  BlockTable<bool> follows_decision;
  std::vector<Cut> cuts;
  std::vector<Value*> positions;
  for (Block* block : schedule.blocks()) {
    bool shared = heads_barrier_loop[block];
    for (const Block* from : block->predecessors()) {
      if (schedule.position(from) >= schedule.position(block)) continue;
      shared |= origins[block] != nullptr && origins[block] != origins[from];
      origins[block] = origins[from];
    }
    const bool wanted = shared || follows_decision[block];
    if (wanted || is_barrier[block] || origins[block] == nullptr) origins[block] = block;

    if (is_barrier[block]) {
      cuts.push_back({block, divergence.is_converged(block)});
    } else if (wanted && divergence.is_converged(block) && !block->first()->is(Op::Return)) {
      positions.push_back(block->first_non_phi());
      if (heads_barrier_loop[block] && only_decides(*schedule.loops.loop_of(block), divergence))
        for (const Block* successor : block->successors()) follows_decision[successor] = true;
    }
  }
  for (Value* position : positions) cuts.push_back({cut_before(position), true});
  return cuts;
}

}  // namespace indium::nir
