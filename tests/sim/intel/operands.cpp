#include "tests/sim/intel/operands.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <type_traits>

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {
namespace {

// Rounds as the host does.
uint16_t double_to_half(double value) {
  const uint16_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7e00 | (std::bit_cast<uint64_t>(value) >> 42 & 0x1ff);
  if (std::isinf(value)) return sign | 0x7c00;
  if (value == 0) return sign;
  value = std::clamp(value, -65535.0, 65535.0);  // which rounds as anything larger does
  const int exponent = std::max(std::ilogb(value), -14);
  const int units = static_cast<int>(std::fabs(std::nearbyint(std::ldexp(value, 10 - exponent))));
  return sign | (((exponent + 14) << 10) + units);
}

struct Half {
  Half() = default;
  explicit Half(double value) : bits(double_to_half(value)) {}
  explicit operator double() const { return half_to_double(bits); }

  uint16_t bits;
};

// Calls `action` with a value of the host's type for `type`.
template <typename Action>
void with_type(Type type, Action action) {
  switch (type) {
    case Type::ub: return action(uint8_t{});
    case Type::b: return action(int8_t{});
    case Type::uw: return action(uint16_t{});
    case Type::w: return action(int16_t{});
    case Type::ud: return action(uint32_t{});
    case Type::d: return action(int32_t{});
    case Type::uq: return action(uint64_t{});
    case Type::q: return action(int64_t{});
    case Type::hf: return action(Half{});
    case Type::f: return action(float{});
    case Type::df: return action(double{});
  }
}

// Below this size the thread takes values of the type for zero.
double flush_limit(const Thread& thread, Type type) {
  const uint32_t mode = thread.dword(place::control);
  switch (type) {
    case Type::hf: return mode & control::half_denormals ? 0 : 0x1p-14;
    case Type::f: return mode & control::float_denormals ? 0 : 0x1p-126;
    case Type::df: return mode & control::double_denormals ? 0 : 0x1p-1022;
    default: return 0;
  }
}

double flushed(double value, double limit) {
  return std::fabs(value) < limit ? std::copysign(0.0, value) : value;
}

// A lane that reads outside the registers gets poison, as a shuffle with a wild index may.
LaneOffsets indirect_offsets(const Thread& thread, const Operand& operand, uint32_t lanes,
                             Access access) {
  LaneOffsets offsets;
  offsets.fill(place::end - 8);
  for_each_bit(lanes, [&](unsigned lane) {
    const unsigned index = (operand.address_register + lane / operand.lanes_per_address) % 16;
    const uint16_t offset = load<uint16_t>(thread.registers + place::address + 2 * index) +
                            operand.displacement + operand.offsets[lane];
    if (offset + size_of(operand.type) <= place::accumulator)
      offsets[lane] = offset;
    else if (access == Access::write)
      fail("an indirect destination is outside the registers");
  });
  return offsets;
}

template <typename To, typename From>
To clamped(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_same_v<From, double>) {
    if (std::isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<To>(value);
  } else {
    return static_cast<To>(std::clamp<Wide>(value, Limits::min(), Limits::max()));
  }
}

template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_same_v<From, double>)
    return clamped<To>(value);
  else if constexpr (std::is_same_v<To, Half>)
    return Half(static_cast<double>(value));
  else
    return static_cast<To>(value);
}

// For the rare instruction that saturates or flushes its result.
template <typename To, typename From>
To convert_slowly(From value, bool saturates, double limit) {
  if constexpr (std::is_integral_v<To>) {
    return clamped<To>(value);
  } else {
    if (saturates) value = value > 1 ? 1 : value > 0 ? value : 0;
    return convert<To>(flushed(static_cast<double>(convert<To>(value)), limit));
  }
}

template <typename T>
void modify(const Operand& operand, unsigned count, Lanes<T>& values) {
  for (unsigned i = 0; i < count; ++i) {
    T& value = values[i];
    if constexpr (std::is_same_v<T, double>) {
      if (operand.absolute) value = std::fabs(value);
    } else {
      if (operand.absolute && value < 0) value = -value;
      if (operand.invert) value = ~value;
    }
    if (operand.negate) value = -value;
  }
}

// A modifier has no bit to spare for 32 or 64 bits, so the least integer stays as it is.
template <typename T>
void wrap_least(Type type, unsigned count, Lanes<T>& values) {
  with_type(type, [&]<typename From>(From) {
    if constexpr (std::is_integral_v<From> && std::is_signed_v<From> && sizeof(From) >= 4)
      for (unsigned i = 0; i < count; ++i)
        if (static_cast<Wide>(values[i]) == -Wide{std::numeric_limits<From>::min()})
          values[i] = -values[i];
  });
}

}  // namespace

double half_to_double(uint16_t bits) {
  const uint64_t exponent = bits >> 10 & 31, fraction = bits & 0x3ff;
  const uint64_t biased = exponent == 31 ? 2047 : exponent + 1008;
  const double size = exponent == 0 ? static_cast<double>(fraction) * 0x1p-24
                                    : std::bit_cast<double>(biased << 52 | fraction << 42);
  return bits & 0x8000 ? -size : size;
}

template <typename T>
void read(const Thread& thread, const Instruction& instruction, const Operand& operand,
          uint32_t lanes, Lanes<T>& values) {
  const unsigned count = instruction.lanes;
  const std::byte* base = thread.registers;
  const uint16_t* offsets = operand.offsets.data();
  LaneOffsets computed;
  if (operand.kind == Operand::Kind::immediate)
    base = reinterpret_cast<const std::byte*>(operand.immediate);
  else if (operand.kind == Operand::Kind::indirect)
    offsets = (computed = indirect_offsets(thread, operand, lanes, Access::read)).data();

  with_type(operand.type, [&]<typename From>(From) {
    if constexpr (std::is_integral_v<From> || std::is_same_v<T, double>)
      for (unsigned i = 0; i < count; ++i)
        values[i] = static_cast<T>(load<From>(base + offsets[i]));
    else
      fail("an integer instruction has a floating-point source");
  });
  if constexpr (std::is_same_v<T, double>)
    if (const double limit = flush_limit(thread, operand.type); limit != 0)
      for (unsigned i = 0; i < count; ++i) values[i] = flushed(values[i], limit);
  if (!operand.is_modified()) return;
  modify(operand, count, values);
  if (!operand.is_accumulator()) wrap_least(operand.type, count, values);
}

template <typename T>
void write(Thread& thread, const Instruction& instruction, const Operand& operand, uint32_t lanes,
           const Lanes<T>& values) {
  std::byte* base = thread.registers;
  const uint16_t* offsets = operand.offsets.data();
  LaneOffsets computed;
  if (operand.kind == Operand::Kind::indirect)
    offsets = (computed = indirect_offsets(thread, operand, lanes, Access::write)).data();

  const double limit = is_float(operand.type) ? flush_limit(thread, operand.type) : 0;
  with_type(operand.type, [&]<typename To>(To) {
    if (instruction.saturates || limit != 0)
      for_each_bit(lanes, [&](unsigned i) {
        store(base + offsets[i], convert_slowly<To>(values[i], instruction.saturates, limit));
      });
    else
      for_each_bit(lanes, [&](unsigned i) { store(base + offsets[i], convert<To>(values[i])); });
  });
  if constexpr (!std::is_same_v<T, double>)
    if (operand.is_accumulator())
      for_each_bit(
          lanes, [&](unsigned i) { thread.wide_accumulator[i] = static_cast<int64_t>(values[i]); });
}

template void read(const Thread&, const Instruction&, const Operand&, uint32_t, Lanes<Narrow>&);
template void read(const Thread&, const Instruction&, const Operand&, uint32_t, Lanes<Wide>&);
template void read(const Thread&, const Instruction&, const Operand&, uint32_t, Lanes<double>&);
template void write(Thread&, const Instruction&, const Operand&, uint32_t, const Lanes<Narrow>&);
template void write(Thread&, const Instruction&, const Operand&, uint32_t, const Lanes<Wide>&);
template void write(Thread&, const Instruction&, const Operand&, uint32_t, const Lanes<double>&);

Operand implicit_accumulator(Type type) {
  Operand operand{.type = type};
  for (unsigned lane = 0; lane < max_lanes; ++lane)
    operand.offsets[lane] = place::accumulator + lane * size_of(type);
  return operand;
}

void Rounding::set(unsigned mode) {
  constexpr int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(modes[mode]);
}

}  // namespace indium::sim::intel
