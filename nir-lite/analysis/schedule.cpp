#include "nir-lite/analysis/schedule.hpp"

#include <queue>
#include <tuple>

namespace indium::nir {

Schedule::Schedule(const Function& function) : dominance(function), loops(function, dominance) {
  order_blocks(function);
  find_meeting_points();
}

const Loop* Schedule::loop_closed_by(const Block* block) const {
  const Loop* loop = loops.loop_of(block);
  return loop != nullptr && loop->latch == block ? loop : nullptr;
}

std::span<Block* const> Schedule::onward(const Block* block) const {
  const Loop* loop = loop_closed_by(block);
  return loop != nullptr ? std::span<Block* const>(loop->exits) : block->successors();
}

void Schedule::order_blocks(const Function& function) {
  const std::vector<Block*> reachable = reverse_postorder(function);
  BlockTable<unsigned> awaited;
  BlockTable<unsigned> depths;
  BlockTable<int> ranks;
  int rank = 0;
  for (Block* block : reachable) {
    ranks[block] = rank++;
    if (const Block* parent = dominance.parent(block)) depths[block] = depths[parent] + 1;
    for (const Block* next : onward(block)) ++awaited[next];
  }

  // Taking the deepest ready block finishes a dominator subtree before leaving it.
  std::priority_queue<std::tuple<unsigned, int, Block*>> ready;
  ready.emplace(0, 0, function.entry());
  while (!ready.empty()) {
    Block* block = std::get<Block*>(ready.top());
    ready.pop();
    positions_[block] = blocks_.size();
    blocks_.push_back(block);
    for (Block* next : onward(block))
      if (--awaited[next] == 0) ready.emplace(depths[next], -ranks[next], next);
  }
}

void Schedule::find_meeting_points() {
  auto meet = [&](Block* a, Block* b) -> Block* {
    while (a != b && a != nullptr && b != nullptr) {
      Block*& earlier = position(a) < position(b) ? a : b;
      earlier = meeting_points_[earlier];
    }
    return a == b ? a : nullptr;
  };
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    const std::span<Block* const> next = onward(*block);
    if (next.empty()) continue;
    Block* point = next[0];
    for (Block* other : next) point = meet(point, other);
    meeting_points_[*block] = point;
  }
}

}  // namespace indium::nir
