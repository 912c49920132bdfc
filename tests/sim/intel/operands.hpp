// Moves values between an instruction's operands and arrays with an element for each lane.
#pragma once

#include "tests/sim/intel/thread.hpp"

namespace indium::sim::intel {

// Instructions compute in one of three types. Narrow is exact for results of operands up to 32
// bits, and right in its low bits for all. Wide is exact for 64-bit operands too. A double rounds
// to the same half or float as the exact result would.
using Narrow = int64_t;
using Wide = __int128;

template <typename T>
using Lanes = T[max_lanes];

// Applies the source modifiers. Only `lanes` need a valid indirect address.
template <typename T>
void read(const Thread& thread, const Instruction& instruction, const Operand& operand,
          uint32_t lanes, Lanes<T>& values);

// Converts to the operand's type.
template <typename T>
void write(Thread& thread, const Instruction& instruction, const Operand& operand, uint32_t lanes,
           const Lanes<T>& values);

// The accumulator as an instruction uses it without naming it.
Operand implicit_accumulator(Type type);

double half_to_double(uint16_t bits);

// While it lives, the host rounds as the thread's control register says.
class Rounding {
 public:
  explicit Rounding(const Thread& thread)
      : mode_(thread.dword(place::control) >> control::rounding_shift & 3) {
    if (mode_ != 0) set(mode_);
  }
  ~Rounding() {
    if (mode_ != 0) set(0);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;

 private:
  static void set(unsigned mode);

  unsigned mode_;
};

}  // namespace indium::sim::intel
