// A rough model of an out-of-order core, for choosing between ways to run a work-item's code. It
// changes nothing, but sums up a loop or a function:
//
//   for (...) x = x * x + c;  =>  a long `chain` and few `work_bits`, so it wants many lanes
//   out[i] = table[in[i]];        `is_irregular`, so scalar code may be as fast
#pragma once

#include <unordered_map>

#include "nir-lite/gang/work_item.hpp"

namespace indium::nir {

// Vector instructions that a core starts in a cycle.
constexpr double vector_issue_rate = 2;

// What one work-item's pass through some code asks of the machine.
struct Cost {
  double scalar_cycles = 0;
  double vector_cycles = 0;  // In a gang that hides all latency.

  // The rest is about the instructions that become vector ones.
  unsigned instructions = 0;
  double work_bits = 0;    // Summed over them.
  double math_bits = 0;    // The same for what math functions will become.
  unsigned streams = 0;    // Loads of consecutive addresses.
  double stream_bits = 0;  // Summed over those.
  unsigned narrowest_bits = 1024;
  unsigned typical_bits = 32;  // The commonest size, rounded up to a power of two.
  unsigned peak_bits = 0;      // Live at once.
  unsigned chain = 0;          // The longest latency, in cycles.
  bool serial = false;         // Something runs lane by lane, whatever the width.
  bool is_irregular = false;   // It has scattered accesses, or is a divergent loop.
  bool shares_atomic = false;  // One atomic update serves the gang, however wide.
  bool has_calls = false;
  std::vector<const Value*>
      row_walks;  // Accesses that move a vector to or from each lane's own place.
};

// What one call of each function asks.
using CallCosts = std::unordered_map<const Function*, Cost>;

// For one iteration of a loop or, if that is null, each block of the function once.
Cost estimate_cost(const Divergence& divergence, const Loop* loop, const GangTarget& target,
                   const CallCosts& calls);

}  // namespace indium::nir
