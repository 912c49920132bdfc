// Georgiadis's Semi-NCA algorithm.
#include "nir-lite/analysis/dominator_tree.hpp"

#include <algorithm>
#include <numeric>

namespace indium::nir {
namespace {

constexpr uint32_t none = ~0U;

// Each node's edges as a linked list of edge indices.
struct EdgeLists {
  EdgeLists(uint32_t node_count, std::span<const GraphEdge> edges, uint32_t GraphEdge::*end)
      : first(node_count, none), next(edges.size()) {
    for (uint32_t edge = 0; edge < edges.size(); ++edge) {
      next[edge] = first[edges[edge].*end];
      first[edges[edge].*end] = edge;
    }
  }

  std::vector<uint32_t> first;
  std::vector<uint32_t> next;
};

struct DepthFirstTree {
  std::vector<uint32_t> nodes;    // In preorder.
  std::vector<uint32_t> number;   // Each node's place in `nodes`.
  std::vector<uint32_t> parents;  // By number.
};

DepthFirstTree search(uint32_t node_count, std::span<const GraphEdge> edges) {
  const EdgeLists outgoing(node_count, edges, &GraphEdge::from);
  DepthFirstTree tree{.number = std::vector<uint32_t>(node_count, none)};
  for (std::vector<GraphEdge> stack{{0, 0}}; !stack.empty();) {
    const auto [from, node] = stack.back();
    stack.pop_back();
    if (tree.number[node] != none) continue;
    tree.number[node] = static_cast<uint32_t>(tree.nodes.size());
    tree.nodes.push_back(node);
    tree.parents.push_back(tree.number[from]);
    for (uint32_t edge = outgoing.first[node]; edge != none; edge = outgoing.next[edge])
      stack.push_back(edges[edge]);
  }
  return tree;
}

// By number.
std::vector<uint32_t> semidominators(const DepthFirstTree& tree, std::span<const GraphEdge> edges) {
  const EdgeLists incoming(tree.number.size(), edges, &GraphEdge::to);
  std::vector<uint32_t> semi(tree.nodes.size());
  std::iota(semi.begin(), semi.end(), 0);
  std::vector<uint32_t> ancestor = tree.parents;
  std::vector<uint32_t> lowest = semi;  // The least `semi` from a node up to below its ancestor.
  std::vector<uint32_t> path;
  for (uint32_t node = semi.size() - 1; node > 0; --node) {
    for (uint32_t edge = incoming.first[tree.nodes[node]]; edge != none;
         edge = incoming.next[edge]) {
      const uint32_t from = tree.number[edges[edge].from];
      if (from == none) continue;
      for (uint32_t at = from; ancestor[at] > node; at = ancestor[at]) path.push_back(at);
      for (; !path.empty(); path.pop_back()) {
        const uint32_t at = path.back();
        lowest[at] = std::min(lowest[at], lowest[ancestor[at]]);
        ancestor[at] = ancestor[ancestor[at]];
      }
      semi[node] = std::min(semi[node], lowest[from]);
    }
    lowest[node] = semi[node];
  }
  return semi;
}

}  // namespace

DominatorTree find_dominators(uint32_t node_count, std::span<const GraphEdge> edges) {
  DepthFirstTree tree = search(node_count, edges);
  const std::vector<uint32_t> semi = semidominators(tree, edges);
  std::vector<uint32_t>& above = tree.parents;
  std::vector<uint32_t> parent(node_count);
  for (uint32_t node = 1; node < above.size(); ++node) {
    while (above[node] > semi[node]) above[node] = above[above[node]];
    parent[tree.nodes[node]] = tree.nodes[above[node]];
  }
  return {std::move(tree.nodes), std::move(parent)};
}

}  // namespace indium::nir
