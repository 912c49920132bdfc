#pragma once

#include "nir-lite/analysis/loops.hpp"

namespace indium::nir {

// A branch that every iteration reaches, and that leaves the loop after `trips` whole iterations at
// the latest. Other exits may be taken sooner.
struct TripCount {
  unsigned trips;
  Value* branch;
};

// The branches that leave the loop and that every whole iteration passes.
std::vector<Value*> exit_tests(const Loop& loop, const Loops& loops, const Dominance& dominance);

// Runs the loop's counters from their constant first values, for at most `limit` trips.
std::optional<TripCount> count_trips(const Loop& loop, const Loops& loops,
                                     const Dominance& dominance, unsigned limit);

}  // namespace indium::nir
