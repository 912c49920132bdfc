#include "drivers/llvmpipe/numa.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe {
namespace {

constexpr uint64_t most_numbers = sizeof(AffinityMask) * CHAR_BIT;

// From a file such as "0-3,8".
std::vector<uint32_t> read_numbers(const std::string& path) {
  std::vector<uint32_t> numbers;
  const std::string text = util::read_system_file(path);
  for (const std::string_view range : util::split(text, ',')) {
    const std::vector<std::string_view> ends = util::split(range, '-');
    if (ends.empty()) continue;
    const uint64_t last = std::min(util::parse_count(ends.back()).value_or(0), most_numbers - 1);
    for (uint64_t each = util::parse_count(ends.front()).value_or(last + 1); each <= last; ++each)
      numbers.push_back(each);
  }
  return numbers;
}

}  // namespace

std::vector<NumaNode> read_numa_nodes(const std::string& folder, const AffinityMask& allowed,
                                      uint32_t slots) {
  std::vector<NumaNode> nodes;
  uint64_t all_cpus = 0;
  for (const uint32_t number : read_numbers(folder + "/online")) {
    NumaNode& node = nodes.emplace_back(NumaNode{.number = number});
    for (const uint32_t cpu : read_numbers(util::concat(folder, "/node", number, "/cpulist")))
      if (CPU_ISSET_S(cpu, sizeof allowed, allowed.sets))
        CPU_SET_S(cpu, sizeof node.cpus, node.cpus.sets);
    all_cpus += node.cpus.count();
  }
  if (all_cpus == 0) return {};
  uint64_t cpus = 0;
  for (NumaNode& node : nodes) {
    node.first_slot = cpus * slots / all_cpus;
    cpus += node.cpus.count();
    node.slots = cpus * slots / all_cpus - node.first_slot;
  }
  std::erase_if(nodes, [](const NumaNode& node) { return node.slots == 0; });
  return nodes.size() > 1 ? nodes : std::vector<NumaNode>();
}

const std::vector<NumaNode>& numa_nodes() {
  // Never destroyed, because workers may outlive the exit handlers.
  static const std::vector<NumaNode>& nodes = *new std::vector([] {
    const std::string described(util::setting("INDIUM_LLVMPIPE_NODES"));
    return read_numa_nodes(described.empty() ? "/sys/devices/system/node" : described,
                           process_affinity(), machine().threads);
  }());
  return nodes;
}

// A container may forbid the call. The workers then still touch most pages first.
void prefer_node(void* pages, uint64_t size, uint32_t node) {
  constexpr uint32_t word_bits = sizeof(unsigned long) * CHAR_BIT;
  std::vector<unsigned long> mask(node / word_bits + 1);
  mask.back() = 1UL << node % word_bits;
  syscall(SYS_mbind, pages, size, MPOL_PREFERRED, mask.data(), mask.size() * word_bits + 1, 0);
}

}  // namespace indium::llvmpipe
