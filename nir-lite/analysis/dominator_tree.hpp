// Dominators in any directed graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace indium::nir {

struct GraphEdge {
  uint32_t from;
  uint32_t to;
};

struct DominatorTree {
  std::vector<uint32_t> order;   // The nodes that node 0 reaches, each after its parent.
  std::vector<uint32_t> parent;  // Of each of those nodes.
};

DominatorTree find_dominators(uint32_t node_count, std::span<const GraphEdge> edges);

}  // namespace indium::nir
