// The NUMA nodes among which the worker slots are divided.
#pragma once

#include <vector>

#include "drivers/llvmpipe/machine.hpp"

namespace indium::llvmpipe {

struct NumaNode {
  uint32_t number = 0;  // The system's.
  AffinityMask cpus{};  // Those that the process may use.
  uint32_t first_slot = 0;
  uint32_t slots = 0;
};

// As they were on the first call, in the order of their slots. Empty unless there are several.
const std::vector<NumaNode>& numa_nodes();

// `folder` is like /sys/devices/system/node. Each node gets slots in proportion to its CPUs.
std::vector<NumaNode> read_numa_nodes(const std::string& folder, const AffinityMask& allowed,
                                      uint32_t slots);

// Pages that are first touched later come from this node while it has any.
void prefer_node(void* pages, uint64_t size, uint32_t node);

}  // namespace indium::llvmpipe
