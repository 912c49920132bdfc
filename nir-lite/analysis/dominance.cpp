#include "nir-lite/analysis/dominance.hpp"

#include <algorithm>

#include "nir-lite/analysis/dominator_tree.hpp"

namespace indium::nir {

std::vector<Block*> reverse_postorder(const Function& function) {
  std::vector<Block*> order;
  if (function.blocks().empty()) return order;
  struct Visit {
    Block* block;
    size_t successors_left;  // Taking them last to first puts a branch's true side first.
  };
  std::vector<Visit> stack;
  std::vector<bool> seen(function.block_limit());
  auto enter = [&](Block* block) {
    if (seen[block->id()]) return;
    seen[block->id()] = true;
    stack.push_back({block, block->successors().size()});
  };
  enter(function.entry());
  while (!stack.empty()) {
    Visit& top = stack.back();
    if (top.successors_left != 0) {
      enter(top.block->successors()[--top.successors_left]);
    } else {
      order.push_back(top.block);
      stack.pop_back();
    }
  }
  std::ranges::reverse(order);
  return order;
}

Dominance::Dominance(const Function& function, Direction direction) {
  // Node 0 is the virtual entry or exit, and node i + 1 is block i of `order`.
  const std::vector<Block*> order = reverse_postorder(function);
  std::vector<uint32_t> node_of(function.block_limit());
  for (uint32_t index = 0; index < order.size(); ++index) node_of[order[index]->id()] = index + 1;

  const bool forward = direction == Direction::Forward;
  std::vector<GraphEdge> edges;
  for (Block* block : order) {
    const uint32_t node = node_of[block->id()];
    if (forward ? block == function.entry() : block->successors().empty())
      edges.push_back({0, node});
    for (Block* successor : block->successors()) {
      const uint32_t next = node_of[successor->id()];
      edges.push_back(forward ? GraphEdge{node, next} : GraphEdge{next, node});
    }
  }

  const DominatorTree tree = find_dominators(order.size() + 1, edges);
  std::vector<Block*> roots;
  for (uint32_t node : tree.order)
    if (node != 0 && tree.parent[node] == 0) roots.push_back(order[node - 1]);
  for (Block* block : order) {
    const uint32_t above = tree.parent[node_of[block->id()]];
    if (above == 0) continue;
    nodes_[block].parent = order[above - 1];
    nodes_[order[above - 1]].children.push_back(block);
  }
  number_nodes(std::move(roots));
}

void Dominance::number_nodes(std::vector<Block*> roots) {
  for (std::vector<Block*> stack = std::move(roots); !stack.empty();) {
    Node& node = nodes_[preorder_.emplace_back(stack.back())];
    stack.pop_back();
    node.first = static_cast<uint32_t>(preorder_.size());
    stack.insert(stack.end(), node.children.rbegin(), node.children.rend());
  }
  for (size_t index = preorder_.size(); index-- > 0;) {
    Node& node = nodes_[preorder_[index]];
    node.last = node.children.empty() ? node.first : nodes_[node.children.back()].last;
  }
}

SourceLine first_line(const Function& function) {
  for (const Block* block : reverse_postorder(function))
    for (const Value* value : *block)
      if (value->line.line != 0) return value->line;
  return {};
}

}  // namespace indium::nir
