#pragma once

#include "nir-lite/passes/stages.hpp"

namespace indium::nir {

// What a back end with no passes of its own would do. Returns whether the kernel observes groups.
inline bool run_all_stages(Compilation& c) {
  read_arguments(c);
  promote_variables(c);
  inline_functions(c, Calls::Allowed);
  const bool observes = observes_groups(c);
  expand_builtins(c);
  for (auto stage : {optimize_functions, expand_printf, expand_images, expand_memory_copies,
                     optimize_functions, place_variables})
    stage(c);
  return observes;
}

}  // namespace indium::nir
