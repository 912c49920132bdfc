#pragma once

#include "nir-lite/analysis/loops.hpp"

namespace indium::nir {

// The order in which work-items that stay together visit blocks: topological, with each loop and
// each dominator subtree in one piece, and a loop's latch last. Needs canonical loops.
class Schedule {
 public:
  explicit Schedule(const Function& function);

  const Dominance dominance;
  const Loops loops;

  const std::vector<Block*>& blocks() const { return blocks_; }
  unsigned position(const Block* block) const { return positions_[block]; }
  // The loop whose latch this is, or null.
  const Loop* loop_closed_by(const Block* block) const;
  // The successors with back edges cut: a latch leads on to its loop's exits.
  std::span<Block* const> onward(const Block* block) const;
  // The first block through which all onward paths go, or null.
  Block* meeting_point(const Block* block) const { return meeting_points_[block]; }

 private:
  void order_blocks(const Function& function);
  void find_meeting_points();

  std::vector<Block*> blocks_;
  BlockTable<unsigned> positions_;
  BlockTable<Block*> meeting_points_;
};

}  // namespace indium::nir
