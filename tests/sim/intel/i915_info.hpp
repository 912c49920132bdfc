// What i915 says about a chip.
#pragma once

#include <i915_drm.h>

#include "tests/sim/intel/chip.hpp"

namespace indium::sim::intel {

void get_parameter(const Chip& chip, const drm_i915_getparam& request);
void query(const Chip& chip, const drm_i915_query& request);
void read_register(const Chip& chip, drm_i915_reg_read& request);

}  // namespace indium::sim::intel
