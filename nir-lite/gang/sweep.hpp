// The loops that take a region over all work-items of a group.
#pragma once

#include "nir-lite/gang/regions.hpp"

namespace indium::nir {

struct SweepOptions {
  GangTarget target;
  abi::Extent3 local_size{};    // Zeros when unknown.
  unsigned gang_width = 0;      // 0 to choose; 1 for scalar code.
  unsigned sub_group_size = 0;  // If not 0, each gang must be one sub-group.
  bool draft = false;           // Make only the masked copy of the code.
};

// Adds the loops at the end of the builder's block. `shared` holds the ItemParams that are the same
// throughout the group. Returns the widest gang.
unsigned sweep_region(Builder& b, const Region& region, std::span<Value* const> shared,
                      const SweepOptions& options, PassRunner& passes);

}  // namespace indium::nir
