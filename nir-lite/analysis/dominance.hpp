#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// The reachable blocks, each before its successors except along back edges.
std::vector<Block*> reverse_postorder(const Function& function);

// Valid until the control flow changes.
class Dominance {
 public:
  // Backward gives post-dominance, towards a virtual exit after all returns.
  enum class Direction : uint8_t { Forward, Backward };
  explicit Dominance(const Function& function, Direction direction = Direction::Forward);

  bool is_reachable(const Block* block) const { return nodes_[block].last != 0; }
  // Null for a root or an unreachable block.
  Block* parent(const Block* block) const { return nodes_[block].parent; }
  // In reverse postorder.
  const std::vector<Block*>& children(const Block* block) const { return nodes_[block].children; }
  // A block dominates itself.
  bool dominates(const Block* above, const Block* below) const {
    return nodes_[above].first <= nodes_[below].first &&
           nodes_[below].first <= nodes_[above].last && is_reachable(below);
  }

  // The reachable blocks, each followed by those that it dominates.
  const std::vector<Block*>& preorder() const { return preorder_; }
  // A block's place in preorder(), counting from 1, and that of the last block that it dominates.
  uint32_t number(const Block* block) const { return nodes_[block].first; }
  uint32_t last_number(const Block* block) const { return nodes_[block].last; }

 private:
  struct Node {
    Block* parent = nullptr;
    std::vector<Block*> children;
    uint32_t first = 0;  // The subtree's range in a preorder walk that counts from 1.
    uint32_t last = 0;
  };
  void number_nodes(std::vector<Block*> roots);

  BlockTable<Node> nodes_;
  std::vector<Block*> preorder_;
};

// That of the first instruction that has one.
SourceLine first_line(const Function& function);

}  // namespace indium::nir
