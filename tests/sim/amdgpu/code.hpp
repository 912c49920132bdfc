// Fetches, decodes and runs the instructions of one submission.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "tests/sim/amdgpu/memory.hpp"
#include "tests/sim/core/clock.hpp"

namespace indium::sim::amdgpu {

struct Instruction;
struct Wave;

class Code {
 public:
  explicit Code(Memory& memory) : memory_(memory) {}

  // Until the wave ends, reaches a barrier or has had its turn.
  void run(Wave& wave);
  // Empties the instruction cache.
  void forget() { pages_.clear(); }

 private:
  using Page = std::array<const Instruction*, page_size / 4>;

  const Instruction& fetch(uint64_t address, unsigned lanes);

  Memory& memory_;
  // By page number and wave size.
  std::map<std::pair<uint64_t, unsigned>, Page> pages_;
  uint64_t executed_ = 0;
  const uint64_t start_ns_ = spent_ns();
};

}  // namespace indium::sim::amdgpu
