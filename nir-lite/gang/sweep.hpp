// The loops that take a region over all work-items of a group.
#pragma once

#include "nir-lite/gang/callees.hpp"
#include "nir-lite/gang/regions.hpp"
#include "nir-lite/gang/width.hpp"

namespace indium::nir {

struct SweepOptions {
  GangTarget target;
  abi::Extent3 local_size{};                     // Zeros when unknown.
  unsigned gang_width = 0;                       // 0 to choose; 1 for scalar code.
  unsigned sub_group_size = 0;                   // If not 0, each gang must be one sub-group.
  bool draft = false;                            // Make only the masked copy of the code.
  bool survey = false;                           // Only choose the widths, and make no code.
  bool contrary = false;                         // Overturn each doubtful choice of a width.
  std::array<unsigned, 3> launch_axes{0, 1, 2};  // What the launch calls the region's x, y and z.
};

// Adds the loops at the end of the builder's block. `shared` holds the ItemParams that are the same
// throughout the group. Returns the widest gang.
GangWidth sweep_region(Builder& b, const Region& region, std::span<Value* const> shared,
                       const SweepOptions& options, GangCallees& callees, PassRunner& passes);

// The last passes on a region or a callee, before the vectoriser gets it.
void prepare_for_gangs(Function& function, const SweepOptions& options, PassRunner& passes);

}  // namespace indium::nir
