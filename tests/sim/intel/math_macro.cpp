// invm, rsqtm and madm: the steps from which a kernel builds a correctly rounded quotient or root.
// Their values have the precision of their type and a wider range.
#include <cmath>

#include "tests/sim/intel/operands.hpp"

namespace indium::sim::intel {
namespace {

template <typename Precision>
Quad round_significand(Quad value) {
  const auto approximation = static_cast<long double>(value);
  if (!std::isnormal(approximation)) return value;
  const Quad scale = std::ldexp(1.0L, std::ilogb(approximation));
  return static_cast<Precision>(value / scale) * scale;
}

void read_extended(const Thread& thread, const Instruction& instruction, unsigned source,
                   Lanes<Quad>& values) {
  const Operand& operand = instruction.sources[source];
  if (operand.macro_register < 0) {
    Lanes<double> plain;
    read(thread, instruction, operand, instruction.lane_mask, plain);
    for (unsigned i = 0; i < instruction.lanes; ++i) values[i] = plain[i];
    return;
  }
  for (unsigned i = 0; i < instruction.lanes; ++i) {
    const Quad value = thread.macro_values[operand.macro_register][instruction.first_channel + i];
    values[i] = operand.negate ? -value : value;
  }
}

void write_extended(Thread& thread, const Instruction& instruction, uint32_t lanes,
                    const Lanes<Quad>& values) {
  const Operand& destination = instruction.destination;
  const bool is_double = destination.type == Type::df;
  Lanes<double> plain;
  for_each_bit(lanes, [&](unsigned i) {
    plain[i] = is_double ? static_cast<double>(values[i]) : static_cast<float>(values[i]);
    if (destination.macro_register >= 0)
      thread.macro_values[destination.macro_register][instruction.first_channel + i] =
          is_double ? round_significand<double>(values[i]) : round_significand<float>(values[i]);
  });
  write(thread, instruction, destination, lanes, plain);
}

void multiply_add(Thread& thread, const Instruction& instruction) {
  const uint32_t lanes = thread.enabled(instruction);
  const Rounding rounding(thread);
  Lanes<Quad> in[3];
  for (unsigned i = 0; i < 3; ++i) read_extended(thread, instruction, i, in[i]);
  for_each_bit(lanes, [&](unsigned i) { in[0][i] += in[1][i] * in[2][i]; });
  write_extended(thread, instruction, lanes, in[0]);
}

bool is_special(double value) { return value == 0 || !std::isfinite(value); }

// Gives a first guess at 1/b or 1/sqrt(a), as good as a float. Where refining it would not work,
// it gives the final a/b or sqrt(a) and sets the "early out" flag.
template <bool is_root>
void begin(Thread& thread, const Instruction& instruction) {
  const uint32_t lanes = thread.enabled(instruction);
  Lanes<double> a, b;
  read(thread, instruction, instruction.sources[0], lanes, a);
  if (!is_root) read(thread, instruction, instruction.sources[1], lanes, b);
  Lanes<Quad> results;
  uint32_t early = 0;
  for_each_bit(lanes, [&](unsigned i) {
    if (is_special(a[i]) || (is_root ? a[i] < 0 : is_special(b[i]))) {
      early |= 1u << i;
      results[i] = is_root ? std::sqrt(a[i]) : a[i] / b[i];
    } else {
      results[i] = round_significand<float>(Quad{1} / (is_root ? std::sqrt(a[i]) : b[i]));
    }
  });
  write_extended(thread, instruction, lanes, results);
  thread.set_flags(instruction, lanes, early);
}

}  // namespace

Execute select_math_macro(std::string_view mnemonic) {
  if (mnemonic == "madm") return multiply_add;
  if (mnemonic == "math.invm") return begin<false>;
  if (mnemonic == "math.rsqtm") return begin<true>;
  return nullptr;
}

}  // namespace indium::sim::intel
