// The work-item loops, which take a region over all work-items of a group. Full gangs run without
// masks, and narrow masked ones run what is left:
//
//   region(x);  =>  for (x = 0; x < size; x += width)
//                     if (x + width > size || !region.gang(x))
//                       for (the rest of these lanes) region.masked(...);
#pragma once

#include "nir-lite/gang/callees.hpp"
#include "nir-lite/gang/regions.hpp"
#include "nir-lite/gang/width.hpp"

namespace indium::nir {

struct WorkItemLoopOptions {
  GangTarget target;
  abi::Extent3 local_size{};                     // Zeros when unknown.
  unsigned gang_width = 0;                       // 0 to choose; 1 for scalar code.
  unsigned sub_group_size = 0;                   // If not 0, each gang must be one sub-group.
  bool baseline = false;                         // Make only the masked copy of the code.
  bool analysis_only = false;                    // Only choose the widths, and make no code.
  bool alternative = false;                      // Reverse each tunable choice of a width.
  std::array<unsigned, 3> launch_axes{0, 1, 2};  // What the launch calls the region's x, y and z.
};

// Adds the loops at the end of the builder's block. `shared` holds the ItemParams that are the same
// throughout the group. Returns the widest gang.
GangWidth build_work_item_loops(Builder& b, const Region& region, std::span<Value* const> shared,
                                const WorkItemLoopOptions& options, GangCallees& callees,
                                PassRunner& passes);

// The last passes on a region or a callee, before the vectoriser gets it.
void prepare_for_gangs(Function& function, const WorkItemLoopOptions& options, PassRunner& passes);

}  // namespace indium::nir
