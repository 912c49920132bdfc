#include "tests/sim/core/clock.hpp"

#include "tests/sim/core/report.hpp"
#include "tests/sim/core/scheduler.hpp"

namespace indium::sim {
namespace {

uint64_t spent = 0;

uint64_t instruction_ns() {
  static const uint64_t cost = numeric_setting("INSTRUCTION_NS", 0);
  return cost;
}

}  // namespace

uint64_t gpu_ns() {
  constexpr uint64_t since_boot_ns = 1'000'000'000;
  return instruction_ns() != 0 ? since_boot_ns + spent : now();
}

uint64_t spent_ns() { return spent; }

void spend(uint64_t instructions) { spent += instructions * instruction_ns(); }

}  // namespace indium::sim
