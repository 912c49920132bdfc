// Loop interchange for the work-item loops: gangs lie along the axis whose addresses are
// consecutive.
//
//   out[x * n + y] = 1;  =>  lanes differ in y, so this is one vector store and no scatter
#pragma once

#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct Orientation {
  unsigned row_axis = 0;  // Neighbours along it tend to use neighbouring addresses.
  // Neighbours along this other axis read the same data in a loop, or neighbouring addresses where
  // a row does not. Then blocks of work-items use the cache better than long rows.
  std::optional<unsigned> tile_axis;
};

// The function takes the ItemParams and has canonical loops.
Orientation find_orientation(const Function& function, const GangTarget& target);

// Makes the parameter for x stand for `axis`, and the other way round.
void exchange_with_x(Function& function, unsigned axis);

}  // namespace indium::nir
