// The state of one wave.
#pragma once

#include <array>
#include <bit>
#include <bitset>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/memory.hpp"
#include "tests/sim/amdgpu/syntax.hpp"
#include "tests/sim/core/report.hpp"

namespace indium::sim::amdgpu {

// A load's result is in its register at once, but using it before s_waitcnt is an error.
class PendingLoads {
 public:
  // Vector and LDS accesses each finish in order. Scalar loads finish in any.
  enum Counter { Vector, Lds };

  void issue(Counter counter, const Operand& destination, uint64_t lanes);
  void issue_scalar(const Operand& destination);
  void wait(Counter counter, uint32_t outstanding);
  bool any() const { return any_; }
  // The lanes that a load leaves alone are free meanwhile.
  void check_ready(const Operand& operand, uint64_t lanes) const;

 private:
  struct Load {
    uint32_t number = 0;
    uint64_t lanes = 0;
  };
  struct Queue {
    uint32_t issued = 0, finished = 0, last_load = 0;
    // For each register, the last load into it, and all earlier ones as one.
    std::array<Load, vector_register_count> last{}, earlier{};
  };
  Queue queues_[2];
  std::bitset<scalar_register_count> scalars_;
  bool any_ = false;
};

// The wave's slot in the scratch ring. Where the ring is, only the shader's accesses tell.
struct Scratch {
  uint64_t size = 0, offset = 0, ring_size = 0;
  uint64_t address = 0;
  std::byte* data = nullptr;
};

struct Wave {
  enum class State { Running, AtBarrier, Ended };

  // Poisons every register.
  void reset(unsigned lane_count, unsigned vgpr_allocation);

  uint32_t* vgpr(unsigned index) { return &vgprs[static_cast<size_t>(index) * lanes]; }
  uint64_t scalar_pair(unsigned index) const {
    return sgprs[index] | uint64_t{sgprs[index + 1]} << 32;
  }
  void set_scalar_pair(unsigned index, uint64_t value) {
    sgprs[index] = value;
    sgprs[index + 1] = value >> 32;
  }

  // Any operand but a VGPR.
  uint64_t scalar(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Scalar)
      return operand.count == 1 ? sgprs[operand.index] : scalar_pair(operand.index);
    return operand.kind == Operand::Kind::Scc ? scc : operand.value;
  }
  void set_scalar(const Operand& operand, uint64_t value) {
    if (operand.kind != Operand::Kind::Scalar) return;
    sgprs[operand.index] = value;
    if (operand.count > 1) sgprs[operand.index + 1] = value >> 32;
  }
  // The first two words of any operand.
  uint64_t in_lane(const Operand& operand, unsigned lane) {
    if (operand.kind != Operand::Kind::Vector) return scalar(operand);
    const uint32_t* low = vgpr(operand.index) + lane;
    return operand.count == 1 ? *low : *low | uint64_t{low[lanes]} << 32;
  }

  uint64_t all_lanes() const { return UINT64_MAX >> (64 - lanes); }
  uint64_t mask(unsigned index) const { return scalar_pair(index) & all_lanes(); }
  uint64_t exec() const { return mask(exec_register); }
  void set_mask(unsigned index, uint64_t value) {
    sgprs[index] = value;
    if (lanes == 64) sgprs[index + 1] = value >> 32;
  }

  // Call after writing a VGPR. The two halves of a wave64 have the shared ones in common.
  void share(unsigned index, uint64_t written);

  State state = State::Running;
  unsigned lanes = 0, vgpr_count = 0, sgpr_count = 0;
  unsigned first_shared_vgpr = vector_register_count;
  uint64_t pc = 0;  // of the next instruction
  bool scc = false;
  bool gl0_is_stale = false;  // It may have been filled from what GL1 has since dropped.
  uint32_t mode = 0;
  // gfx9 adds M0 to the VGPR numbers of these operands: three sources, then the destination.
  unsigned indexed_operands = 0;
  std::array<uint32_t, scalar_register_count> sgprs{};
  std::vector<uint32_t> vgprs;
  PendingLoads loads;
  // For gfx11's hazard: SGPRs lately read as lane masks, and those since written by the SALU.
  std::bitset<scalar_register_count> read_as_mask, overwritten_masks;

  Memory* memory = nullptr;
  std::span<std::byte> lds;
  Scratch scratch;
};

template <typename Visit>
void for_each_lane(uint64_t mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

// The 48 bits of an address that a shader computed.
inline uint64_t checked_address(uint64_t address) {
  if (address != sign_extended(address))
    fail("the address ", hex(address), " is not sign-extended");
  return address & address_mask;
}

// What a decoded instruction does. Each decoder gives none for a name that is not its own.
using Action = std::function<void(Wave&)>;
Action decode_control(Syntax& syntax);
Action decode_scalar(Syntax& syntax);
Action decode_scalar_float(Syntax& syntax);
Action decode_access(Syntax& syntax);
Action decode_cross_lane(Syntax& syntax);
Action decode_vector(std::span<Syntax> parts);

}  // namespace indium::sim::amdgpu
