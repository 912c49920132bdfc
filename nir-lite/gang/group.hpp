// From what one work-item does to what one CPU thread does for a whole work-group. This drives the
// other passes of the folder:
//
//   a;          =>  for (x = 0; x < size; x += 4) a, for lanes x to x + 3;
//   barrier();
//   b;              for (x = 0; x < size; x += 4) b, for lanes x to x + 3;
#pragma once

#include "nir-lite/gang/orientation.hpp"
#include "nir-lite/gang/work_item_loops.hpp"

namespace indium::nir {

struct GroupFunction {
  // Takes a pointer to private memory. Of the work-item queries only group_id and local_size
  // remain. It calls the kernel's callees, and those of its own parts that are too many or too long
  // to inline.
  Function* function;
  unsigned gang_width;
  // Private memory needs this many bytes for each slot. With barriers the slots are the group's
  // work-items rounded up to 64, plus 16; without, the gang's lanes.
  uint64_t private_per_slot;
  bool has_barriers;
  bool waits;            // A work-item may wait for another, perhaps in another group.
  bool is_tunable;       // Some region's width was a close call.
  bool has_scalar_code;  // Of some length.
  bool is_baseline;      // It has masked code where it would have had full gangs.
  Orientation orientation;
};

// Consumes a kernel that has been through all of passes/stages.hpp.
GroupFunction build_group_function(Function& kernel, WorkItemLoopOptions options,
                                   PassRunner& passes);

}  // namespace indium::nir
