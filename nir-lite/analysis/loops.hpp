#pragma once

#include "nir-lite/analysis/dominance.hpp"

namespace indium::nir {

// A natural loop.
struct Loop {
  Block* header = nullptr;
  Loop* parent = nullptr;
  std::vector<Loop*> children;
  unsigned depth = 1;
  std::vector<Block*> blocks;  // In reverse postorder, with those of inner loops.
  std::vector<Block*> exits;   // Blocks outside that have a predecessor inside.
  Block* preheader = nullptr;  // The header's only predecessor outside, if it has just one.
  Block* latch = nullptr;      // The header's only predecessor inside, if it has just one.
};

// Valid until the control flow changes.
class Loops {
 public:
  Loops(const Function& function, const Dominance& dominance);

  // Outer loops come before their inner ones.
  const std::vector<std::unique_ptr<Loop>>& all() const { return loops_; }
  // The innermost loop around a block, or null.
  Loop* loop_of(const Block* block) const { return innermost_[block]; }
  // A null loop stands for the whole function.
  bool contains(const Loop* loop, const Block* block) const;

 private:
  void find_bodies(std::span<Block* const> order, const Dominance& dominance);
  void find_edges(Block* block, const Dominance& dominance);

  std::vector<std::unique_ptr<Loop>> loops_;
  BlockTable<Loop*> innermost_;
};

}  // namespace indium::nir
