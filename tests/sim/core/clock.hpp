// The GPU's clock. It follows the host's, unless INDIUM_SIM_INSTRUCTION_NS gives instructions a
// cost. Then only they move it, and the kernel's time limits apply.
#pragma once

#include <cstdint>

namespace indium::sim {

// Thrown by a job that the kernel ends with a reset. That is no mistake of the driver's.
struct Hang {};

uint64_t gpu_ns();
// The two below go by the cost of instructions alone, which is 0 by default.
uint64_t spent_ns();
void spend(uint64_t instructions);

}  // namespace indium::sim
