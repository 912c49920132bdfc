#include "nir-lite/analysis/loops.hpp"

#include <algorithm>

namespace indium::nir {

Loops::Loops(const Function& function, const Dominance& dominance) {
  const std::vector<Block*> order = reverse_postorder(function);
  find_bodies(order, dominance);
  for (const auto& loop : loops_) {
    if (loop->parent == nullptr) continue;
    loop->depth = loop->parent->depth + 1;
    loop->parent->children.push_back(loop.get());
  }
  for (Block* block : order) {
    for (Loop* loop = loop_of(block); loop != nullptr; loop = loop->parent)
      loop->blocks.push_back(block);
    find_edges(block, dominance);
  }
}

// Walks backwards from each header's back edges, inner loops first, and leaps over those.
void Loops::find_bodies(std::span<Block* const> order, const Dominance& dominance) {
  std::vector<Block*> pending;
  for (size_t index = order.size(); index-- > 0;) {
    Block* header = order[index];
    for (Block* predecessor : header->predecessors())
      if (dominance.dominates(header, predecessor)) pending.push_back(predecessor);
    if (pending.empty()) continue;
    Loop* loop = loops_.emplace_back(std::make_unique<Loop>()).get();
    loop->header = header;
    innermost_[header] = loop;
    while (!pending.empty()) {
      Block* block = pending.back();
      pending.pop_back();
      if (Loop* inner = innermost_[block]) {
        while (inner->parent != nullptr) inner = inner->parent;
        if (inner == loop) continue;
        inner->parent = loop;
        block = inner->header;
      } else {
        innermost_[block] = loop;
      }
      for (Block* predecessor : block->predecessors())
        if (dominance.is_reachable(predecessor)) pending.push_back(predecessor);
    }
  }
  std::ranges::reverse(loops_);
}

// Notes which edges into `block` leave a loop, enter one or close one.
void Loops::find_edges(Block* block, const Dominance& dominance) {
  for (Block* predecessor : block->predecessors())
    for (Loop* left = loop_of(predecessor); !contains(left, block); left = left->parent)
      if (left->exits.empty() || left->exits.back() != block) left->exits.push_back(block);

  Loop* loop = loop_of(block);
  if (loop == nullptr || loop->header != block) return;
  std::vector<Block*> inside;
  std::vector<Block*> outside;
  for (Block* predecessor : block->predecessors())
    (dominance.dominates(block, predecessor) ? inside : outside).push_back(predecessor);
  if (inside.size() == 1) loop->latch = inside[0];
  if (outside.size() == 1) loop->preheader = outside[0];
}

bool Loops::contains(const Loop* loop, const Block* block) const {
  if (loop == nullptr) return true;
  const Loop* around = loop_of(block);
  while (around != nullptr && around->depth > loop->depth) around = around->parent;
  return around == loop;
}

}  // namespace indium::nir
