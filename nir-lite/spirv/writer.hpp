#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// A SPIR-V 1.3 module with `kernel` as its one entry point, for a code generator that runs each
// work-item as a thread of scalar code: vectors are split into lanes, except to load and store.
//
// It takes what the stages leave of a kernel without calls, once a driver has turned launch_block,
// local_memory and the constant variables into parameters and has lowered generic pointers, float
// atomics, linear IDs and sub-group reductions. `mad` becomes fma, and `relaxed` operations become
// native_ functions. A `sub_group_size` of 0 leaves the size to the consumer. Throws Error.
std::vector<uint32_t> write_spirv(const Function& kernel, uint32_t sub_group_size = 0);

}  // namespace indium::nir
