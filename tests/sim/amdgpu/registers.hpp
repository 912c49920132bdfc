// The compute registers. A submission finds them as another process left them, so it must set each
// one that it depends on.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace indium::sim::amdgpu {

// Byte addresses. Their names lack the prefix COMPUTE_.
enum Register : uint32_t {
  DISPATCH_INITIATOR = 0xb800,
  START_X = 0xb810,
  NUM_THREAD_X = 0xb81c,
  PGM_LO = 0xb830,
  PGM_HI = 0xb834,
  DISPATCH_SCRATCH_BASE_LO = 0xb840,
  DISPATCH_SCRATCH_BASE_HI = 0xb844,
  PGM_RSRC1 = 0xb848,
  PGM_RSRC2 = 0xb84c,
  RESOURCE_LIMITS = 0xb854,
  TMPRING_SIZE = 0xb860,
  PGM_RSRC3 = 0xb8a0,
  USER_DATA_0 = 0xb900,
};

class Registers {
 public:
  // Fails for a register that the chip lacks, and for a bit that is reserved or not simulated.
  void set(uint32_t address, uint32_t value);
  // Fails for a register that has not been set.
  uint32_t operator[](uint32_t address) const;
  // Poison where it has not been set.
  uint32_t user_data(unsigned index) const;

  // Fails unless all that every dispatch depends on has been set.
  void check_preamble() const;
  // NAME=VALUE for each register that has been set.
  std::string describe() const;

 private:
  std::map<uint32_t, uint32_t> values_;
};

}  // namespace indium::sim::amdgpu
