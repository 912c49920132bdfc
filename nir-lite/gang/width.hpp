// Chooses the vectorisation factor. With AVX2, whose registers hold 8 floats:
//
//   out[i] += in[i];                           =>  32 lanes
//   for (j = 0; j < 1000; ++j) x = x * x + c;      64 lanes, to hide the latency
#pragma once

#include "nir-lite/gang/gang.hpp"
#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct GangWidth {
  unsigned lanes = 1;
  // Whether vector code beats scalar code depends on the data, or on this processor's gathers.
  bool is_tunable = false;
  unsigned most_columns = max_unmasked_width;  // The other lanes had better be in other rows.
  bool gains_little = false;  // Over scalar code, so with masks it would probably lose.
};

// How many work-items should run together: enough to hide the latency of the hottest code's longest
// chain, as long as its values fit the registers. A power of two. The function takes the ItemParams
// and has canonical loops. No gang has more columns or rows than `largest`. `alternative`
// reverses a tunable choice, for the autotuner.
GangWidth choose_gang_width(Function& function, const GangTarget& target,
                            Gang largest = {max_unmasked_width}, bool alternative = false);

}  // namespace indium::nir
