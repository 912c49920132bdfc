// Loops in which a work-item may wait for another, such as a spin lock's.
#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// An atomic or volatile read, of memory that other work-items can write.
bool is_poll(const Value& value);

// A loop waits if it branches on what it polls, and might poll the same place again. That is a
// guess, which errs towards waiting. Only these common loops are known to need nobody's help:
// - a compare-and-swap that is tried again with the value that it found;
// - one that polls another address on every trip, or follows links;
// - one that has work to do, and takes numbers from a counter, or counts its trips and only reads.
class WaitFinder {
 public:
  explicit WaitFinder(std::span<Function* const> callees_first);

  struct BackEdge {
    Block* from;
    Block* header;
  };
  struct Waits {
    std::vector<BackEdge> back_edges;  // Of the loops in which a work-item waits.
    bool as_group = false;             // A loop with barriers waits for another group.
  };
  Waits find(const Function& function) const;

 private:
  bool may_poll(const Value& value) const;

  std::unordered_set<const Function*> pollers_;
};

}  // namespace indium::nir
