// A hardware thread, and what it shares with the others of its group and its walker.
#pragma once

#include <bit>
#include <cstring>
#include <vector>

#include "tests/sim/intel/code.hpp"

namespace indium::sim::intel {

#ifdef __x86_64__
using Quad = __float128;
#else
using Quad = long double;
#endif

template <typename T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
void store(std::byte* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <typename Action>
void for_each_bit(uint32_t mask, Action action) {
  for (; mask != 0; mask &= mask - 1) action(static_cast<unsigned>(std::countr_zero(mask)));
}

void poison(std::byte* bytes, size_t size);

// The bits of cr0.0.
namespace control {
constexpr unsigned rounding_shift = 4;
constexpr uint32_t double_denormals = 1 << 6, float_denormals = 1 << 7, half_denormals = 1 << 10;
}  // namespace control

// What a walker's threads can reach.
struct Environment {
  Memory& memory;
  InstructionCache& code;
  Heap general_state, surface_state;
  uint32_t binding_table = 0;
  uint32_t scratch_size = 0;  // of a thread
  bool has_barrier = false;
  RaceDetector* races = nullptr;  // null while a walker runs alone
  unsigned walker = 0;
  bool has_written = false;
};

struct Group {
  std::vector<std::byte> local_memory;
  unsigned threads = 0;
  unsigned arrivals = 0;  // at barriers, ever
  uint32_t barrier_id = 0;
};

struct Thread {
  enum class State { running, waiting, ended };

  // Poisons the registers.
  void start(uint32_t entry, uint32_t dispatch_mask);
  // Runs until it waits, ends or has done `limit` instructions. Returns how many it did.
  unsigned run(const Chip& chip, unsigned limit);
  bool barrier_is_open() const { return group->arrivals >= barriers_signalled * group->threads; }

  uint32_t dword(unsigned offset) const { return load<uint32_t>(registers + offset); }
  void set_dword(unsigned offset, uint32_t value) { store(registers + offset, value); }

  // These masks have a bit for each lane of the instruction.
  uint32_t unmasked(const Instruction& instruction) const {
    return instruction.lane_mask &
           (instruction.ignores_mask ? ~0u : active >> instruction.first_channel);
  }
  uint32_t predicated(const Instruction& instruction) const {
    return instruction.predicate.kind == Predicate::Kind::none ? ~0u
                                                               : evaluate_predicate(instruction);
  }
  uint32_t enabled(const Instruction& instruction) const {
    return unmasked(instruction) & predicated(instruction);
  }
  void set_flags(const Instruction& instruction, uint32_t lanes, uint32_t values);

  // On Gen12 a send's or a math instruction's result is not there until its token is awaited.
  // Other channels may use the register meanwhile, as the two arms of a branch do.
  void check_arrived(const Instruction& instruction, RegisterSet used) const;
  void expect_result(const Instruction& instruction, RegisterSet written);

  Environment* environment = nullptr;
  Group* group = nullptr;
  unsigned id = 0;
  State state = State::ended;
  uint32_t ip = 0;  // of the next instruction
  unsigned barriers_signalled = 0, barriers_awaited = 0;

  // A channel that has branched off is parked until execution reaches its own IP.
  uint32_t active = 0, parked = 0;
  uint32_t call_mask = 0;  // the channels that have not returned from this function
  uint32_t channel_ips[max_lanes];

  alignas(32) std::byte registers[place::end];
  // An integer accumulator has more bits than an instruction can name.
  int64_t wide_accumulator[max_lanes];
  // The math macro registers extend a value's exponent. Here they hold the whole value.
  Quad macro_values[8][max_lanes];

 private:
  uint32_t evaluate_predicate(const Instruction& instruction) const;
  uint32_t channels(const Instruction& instruction) const {
    return instruction.ignores_mask ? ~0u : active;
  }
  void await(uint16_t tokens);
  void update_status();

  struct Result {
    RegisterSet registers;
    uint32_t channels;
  };
  Result results_[16] = {};    // by token
  RegisterSet in_flight_ = 0;  // the registers of them all
  uint64_t clock_ = 0;
};

}  // namespace indium::sim::intel
