// The instructions that compute a value in each lane.
#include <algorithm>
#include <cmath>
#include <span>

#include "tests/sim/core/report.hpp"
#include "tests/sim/intel/operands.hpp"

namespace indium::sim::intel {
namespace {

template <typename T>
uint32_t compare(const Instruction& instruction, const Lanes<T>& a, const Lanes<T>& b) {
  const auto lanes_where = [&](auto holds) {
    uint32_t mask = 0;
    for (unsigned i = 0; i < instruction.lanes; ++i) mask |= uint32_t{holds(a[i], b[i])} << i;
    return mask;
  };
  switch (instruction.condition) {
    case Condition::eq: return lanes_where([](T x, T y) { return x == y; });
    case Condition::ne: return lanes_where([](T x, T y) { return x != y; });
    case Condition::gt: return lanes_where([](T x, T y) { return x > y; });
    case Condition::ge: return lanes_where([](T x, T y) { return x >= y; });
    case Condition::lt: return lanes_where([](T x, T y) { return x < y; });
    case Condition::le: return lanes_where([](T x, T y) { return x <= y; });
    case Condition::unordered: return lanes_where([](T x, T y) { return !(x < y || x >= y); });
    default: fail("the instruction needs a condition");
  }
}

uint32_t compare_with_zero(const Thread& thread, const Instruction& instruction,
                           const Operand& operand, uint32_t lanes) {
  static constexpr Lanes<double> zeros = {};
  Lanes<double> values;
  read(thread, instruction, operand, lanes, values);
  return compare(instruction, values, zeros);
}

// A condition looks at the result as it is stored.
template <typename T>
void finish(Thread& thread, const Instruction& instruction, uint32_t lanes,
            const Lanes<T>& values) {
  const Operand& destination = instruction.destination;
  write(thread, instruction, destination, lanes, values);
  if (instruction.writes_accumulator)
    write(thread, instruction, implicit_accumulator(destination.type), lanes, values);
  if (instruction.condition != Condition::none)
    thread.set_flags(instruction, lanes,
                     compare_with_zero(thread, instruction, destination, lanes));
}

template <typename T, unsigned count>
struct Sources {
  Sources(const Thread& thread, const Instruction& instruction, uint32_t lanes) {
    for (unsigned i = 0; i < count; ++i)
      read(thread, instruction, instruction.sources[i], lanes, values[i]);
  }
  Lanes<T>& operator[](unsigned i) { return values[i]; }

  Lanes<T> values[count];
};

// A function of one lane takes the instruction and one to three values.
template <typename T, typename Function>
void each_lane(Thread& thread, const Instruction& instruction) {
  constexpr Function function;
  constexpr unsigned count = requires { function(instruction, T{}); }
  ? 1 : requires { function(instruction, T{}, T{}); }
  ? 2 : 3;
  const uint32_t lanes = thread.enabled(instruction);
  if (lanes == 0) return;
  const Rounding rounding(thread);
  Sources<T, count> in(thread, instruction, lanes);
  for (unsigned i = 0; i < instruction.lanes; ++i) {
    if constexpr (count == 1)
      in[0][i] = function(instruction, in[0][i]);
    else if constexpr (count == 2)
      in[0][i] = function(instruction, in[0][i], in[1][i]);
    else
      in[0][i] = function(instruction, in[0][i], in[1][i], in[2][i]);
  }
  finish(thread, instruction, lanes, in[0]);
}

Type bits_of(Type type) {
  return type == Type::hf   ? Type::uw
         : type == Type::f  ? Type::ud
         : type == Type::df ? Type::uq
                            : type;
}

// The commonest instruction: a move with nothing to convert.
template <typename T>
void copy(Thread& thread, const Instruction& instruction) {
  const Operand &from = instruction.sources[0], &to = instruction.destination;
  const uint32_t lanes = thread.enabled(instruction);
  std::byte* registers = thread.registers;
  if (lanes == instruction.lane_mask && from.is_packed && to.is_packed) {
    std::memmove(registers + to.offsets[0], registers + from.offsets[0],
                 instruction.lanes * sizeof(T));
    return;
  }
  Lanes<T> values;
  for (unsigned i = 0; i < instruction.lanes; ++i) values[i] = load<T>(registers + from.offsets[i]);
  for_each_bit(lanes, [&](unsigned i) { store(registers + to.offsets[i], values[i]); });
}

// Its second source says which lanes move.
template <typename T>
void scattered_move(Thread& thread, const Instruction& instruction) {
  const uint32_t lanes = thread.unmasked(instruction) & instruction.sources[1].immediate[0];
  finish(thread, instruction, lanes, Sources<T, 1>(thread, instruction, lanes)[0]);
}

template <typename T>
void compare_sources(Thread& thread, const Instruction& instruction) {
  const uint32_t lanes = thread.enabled(instruction);
  Sources<T, 2> in(thread, instruction, lanes);
  const uint32_t holds = compare(instruction, in[0], in[1]);
  thread.set_flags(instruction, lanes, holds);
  if (instruction.destination.is_null()) return;
  Lanes<Narrow> masks;
  for (unsigned i = 0; i < instruction.lanes; ++i) masks[i] = -Narrow{holds >> i & 1};
  write(thread, instruction, instruction.destination, lanes, masks);
}

// A minimum or a maximum passes over a NaN, and takes -0 for less than +0.
uint32_t prefer_first(const Instruction& instruction, const Lanes<double>& a,
                      const Lanes<double>& b) {
  uint32_t first = compare(instruction, a, b);
  const bool is_minimum = instruction.condition == Condition::lt;
  for (unsigned i = 0; i < instruction.lanes; ++i) {
    if (std::isnan(b[i])) first |= 1u << i;
    if (a[i] == b[i])
      first = (first & ~(1u << i)) | uint32_t{std::signbit(a[i]) == is_minimum} << i;
  }
  return first;
}

// sel by predicate, sel by comparison and csel. None of them sets a flag.
template <typename T>
void select(Thread& thread, const Instruction& instruction) {
  const bool by_predicate = instruction.condition == Condition::none;
  const uint32_t lanes = by_predicate ? thread.unmasked(instruction) : thread.enabled(instruction);
  const Rounding rounding(thread);
  Sources<T, 2> in(thread, instruction, lanes);
  uint32_t first = 0;
  if (by_predicate)
    first = thread.predicated(instruction);
  else if (instruction.source_count == 3)
    first = compare_with_zero(thread, instruction, instruction.sources[2], lanes);
  else if constexpr (std::is_same_v<T, double>)
    first = prefer_first(instruction, in[0], in[1]);
  else
    first = compare(instruction, in[0], in[1]);
  for (unsigned i = 0; i < instruction.lanes; ++i) in[0][i] = in[first >> i & 1 ? 0 : 1][i];
  write(thread, instruction, instruction.destination, lanes, in[0]);
}

// addc and subb leave the carry or the borrow in the accumulator.
template <int sign>
void add_with_carry(Thread& thread, const Instruction& instruction) {
  static const Operand accumulator = implicit_accumulator(Type::ud);
  const uint32_t lanes = thread.enabled(instruction);
  Sources<Narrow, 2> in(thread, instruction, lanes);
  for (unsigned i = 0; i < instruction.lanes; ++i) {
    in[0][i] = (in[0][i] & UINT32_MAX) + sign * (in[1][i] & UINT32_MAX);
    in[1][i] = in[0][i] >> 32 & 1;
  }
  finish(thread, instruction, lanes, in[0]);
  write(thread, instruction, accumulator, lanes, in[1]);
}

// Completes a product that a mul into the accumulator began with the low word of the second
// source. It gives the high half if it may put the low half in the accumulator, or else the low.
void multiply_high(Thread& thread, const Instruction& instruction) {
  static const Operand accumulator = implicit_accumulator(Type::ud);
  const uint32_t lanes = thread.enabled(instruction);
  Sources<Narrow, 2> in(thread, instruction, lanes);
  for (unsigned i = 0; i < instruction.lanes; ++i) {
    in[0][i] = thread.wide_accumulator[i] + in[0][i] * (in[1][i] & ~Narrow{0xffff});
    in[1][i] = in[0][i] >> 32;
  }
  write(thread, instruction, instruction.destination, lanes, in[instruction.writes_accumulator]);
  if (instruction.writes_accumulator) write(thread, instruction, accumulator, lanes, in[0]);
}

using In = const Instruction&;

unsigned shift_count(In instruction, Wide count) {
  const bool is_long =
      size_of(instruction.destination.type) == 8 || size_of(instruction.sources[0].type) == 8;
  return static_cast<unsigned>(count) & (is_long ? 63 : 31);
}

// The bits of a first source, without its sign extension.
uint64_t source_bits(In instruction, Wide value) {
  return static_cast<uint64_t>(value) &
         UINT64_MAX >> (64 - 8 * size_of(instruction.sources[0].type));
}

Narrow rotate_left(In instruction, Narrow value, Narrow count) {
  if (size_of(instruction.sources[0].type) == 2)
    return std::rotl(static_cast<uint16_t>(value), static_cast<int>(count & 15));
  return std::rotl(static_cast<uint32_t>(value), static_cast<int>(count & 31));
}

Narrow reverse_bits(uint32_t value) {
  uint32_t result = 0;
  for_each_bit(value, [&](unsigned bit) { result |= 0x80000000u >> bit; });
  return result;
}

// The value's own sign extension fills a field that reaches past its top.
Narrow extract_bits(In instruction, Narrow width, Narrow offset, Narrow value) {
  if ((width &= 31) == 0) return 0;
  const Narrow top = value >> (offset & 31) << (64 - width);
  if (instruction.destination.type == Type::d) return top >> (64 - width);
  return static_cast<Narrow>(static_cast<uint64_t>(top) >> (64 - width));
}

Wide dot_bytes(In instruction, Wide sum, Wide a, Wide b) {
  const auto byte = [&](unsigned source, Wide bytes) -> int {
    if (instruction.sources[source].type == Type::d) return static_cast<int8_t>(bytes);
    return static_cast<uint8_t>(bytes);
  };
  for (unsigned shift = 0; shift < 32; shift += 8) sum += byte(1, a >> shift) * byte(2, b >> shift);
  return sum;
}

template <typename T>
T multiply_add(In instruction, T addend, T a, T b) {
  if constexpr (!std::is_same_v<T, double>)
    return addend + a * b;
  else if (instruction.destination.type == Type::f)
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(addend));
  else
    return std::fma(a, b, addend);
}

struct Operation {
  std::string_view mnemonic;
  Execute narrow, wide, real;
};

template <typename F>
constexpr Operation any_type(std::string_view mnemonic, F) {
  return {mnemonic, each_lane<Narrow, F>, each_lane<Wide, F>, each_lane<double, F>};
}
template <typename F>
constexpr Operation integer(std::string_view mnemonic, F) {
  return {mnemonic, each_lane<Narrow, F>, each_lane<Wide, F>, nullptr};
}
// For results that are never too large for Narrow.
template <typename F>
constexpr Operation bitwise(std::string_view mnemonic, F) {
  return {mnemonic, each_lane<Narrow, F>, each_lane<Narrow, F>, nullptr};
}
template <typename F>
constexpr Operation real(std::string_view mnemonic, F) {
  return {mnemonic, nullptr, nullptr, each_lane<double, F>};
}

constexpr Operation operations[] = {
    any_type("mov", [](In, auto a) { return a; }),
    any_type("add", [](In, auto a, auto b) { return a + b; }),
    any_type("mul", [](In, auto a, auto b) { return a * b; }),
    any_type("mad", [](In in, auto a, auto b, auto c) { return multiply_add(in, a, b, c); }),
    any_type("mac", [](In in, auto a, auto b, auto c) { return multiply_add(in, c, a, b); }),
    {"smov", scattered_move<Narrow>, scattered_move<Wide>, scattered_move<double>},
    {"cmp", compare_sources<Narrow>, compare_sources<Wide>, compare_sources<double>},
    {"sel", select<Narrow>, select<Wide>, select<double>},
    {"csel", select<Narrow>, select<Wide>, select<double>},
    {"addc", add_with_carry<1>},
    {"subb", add_with_carry<-1>},
    {"mach", multiply_high},

    integer("avg", [](In, auto a, auto b) { return (a + b + 1) >> 1; }),
    integer("shl", [](In in, auto a, auto b) { return a << shift_count(in, b); }),
    integer("asr", [](In in, auto a, auto b) { return a >> shift_count(in, b); }),
    integer("shr", [](In in, auto a, auto b) { return source_bits(in, a) >> shift_count(in, b); }),
    integer("dp4a", [](In in, auto a, auto b, auto c) { return dot_bytes(in, a, b, c); }),
    bitwise("not", [](In, Narrow a) { return ~a; }),
    bitwise("and", [](In, Narrow a, Narrow b) { return a & b; }),
    bitwise("or", [](In, Narrow a, Narrow b) { return a | b; }),
    bitwise("xor", [](In, Narrow a, Narrow b) { return a ^ b; }),
    bitwise("rol", [](In in, Narrow a, Narrow b) { return rotate_left(in, a, b); }),
    bitwise("ror", [](In in, Narrow a, Narrow b) { return rotate_left(in, a, -b); }),
    bitwise("cbit", [](In in, Narrow a) { return std::popcount(source_bits(in, a)); }),
    bitwise("lzd", [](In, uint32_t a) { return std::countl_zero(a); }),
    bitwise("fbl", [](In, uint32_t a) { return a == 0 ? -1 : std::countr_zero(a); }),
    bitwise("fbh",
            [](In, Narrow a) {
              const auto bits = static_cast<uint32_t>(a < 0 ? ~a : a);
              return bits == 0 ? -1 : std::countl_zero(bits);
            }),
    bitwise("bfrev", [](In, uint32_t a) { return reverse_bits(a); }),
    bitwise("bfe", [](In in, Narrow a, Narrow b, Narrow c) { return extract_bits(in, a, b, c); }),
    bitwise("bfi1",
            [](In, Narrow a, Narrow b) { return ((Narrow{1} << (a & 31)) - 1) << (b & 31); }),
    bitwise("bfi2",
            [](In, uint32_t mask, Narrow field, Narrow rest) {
              return (field << std::countr_zero(mask) & mask) | (rest & ~Narrow{mask});
            }),
    bitwise("math.iqot", [](In, Narrow a, Narrow b) { return b == 0 ? -1 : a / b; }),
    bitwise("math.irem", [](In, Narrow a, Narrow b) { return b == 0 ? -1 : a % b; }),

    real("frc", [](In, double a) { return a - std::floor(a); }),
    real("rndd", [](In, double a) { return std::floor(a); }),
    real("rndu", [](In, double a) { return std::ceil(a); }),
    real("rndz", [](In, double a) { return std::trunc(a); }),
    real("rnde", [](In, double a) { return ::roundeven(a); }),
    real("lrp", [](In, double t, double a, double b) { return t * a + (1 - t) * b; }),
    real("math.inv", [](In, double a) { return 1 / a; }),
    real("math.fdiv", [](In, double a, double b) { return a / b; }),
    real("math.sqt", [](In, double a) { return std::sqrt(a); }),
    real("math.rsqt", [](In, double a) { return 1 / std::sqrt(a); }),
    real("math.exp", [](In, double a) { return std::exp2(a); }),
    real("math.log", [](In, double a) { return std::log2(a); }),
    real("math.pow", [](In, double a, double b) { return std::pow(std::fabs(a), b); }),
    real("math.sin", [](In, double a) { return std::sin(a); }),
    real("math.cos", [](In, double a) { return std::cos(a); }),
};

// The sources that become the result, of an instruction that only passes values on.
std::span<Operand> passed_sources(std::string_view mnemonic, Instruction& instruction) {
  const bool is_plain = instruction.condition == Condition::none;
  if ((mnemonic == "mov" || mnemonic == "smov") && is_plain) return {instruction.sources, 1};
  if ((mnemonic == "sel" && is_plain) || mnemonic == "csel") return {instruction.sources, 2};
  return {};
}

// Compilers move integers as floats, so such an instruction must keep every bit.
bool make_raw(std::span<Operand> sources, Instruction& instruction) {
  Operand& destination = instruction.destination;
  if (sources.empty() || instruction.saturates) return false;
  for (const Operand& source : sources)
    if (source.is_modified() || source.type != destination.type) return false;
  destination.type = bits_of(destination.type);
  for (Operand& source : sources) source.type = destination.type;
  return true;
}

Execute select_copy(const Instruction& instruction) {
  const Operand& to = instruction.destination;
  if (instruction.sources[0].kind != Operand::Kind::direct || to.kind != Operand::Kind::direct ||
      to.is_accumulator() || instruction.writes_accumulator)
    return nullptr;
  constexpr Execute copies[] = {copy<uint8_t>, copy<uint16_t>, copy<uint32_t>, copy<uint64_t>};
  return copies[std::countr_zero(size_of(to.type))];
}

Execute select_type(const Operation& operation, const Instruction& instruction) {
  const Type first = instruction.sources[0].type, second = instruction.sources[1].type;
  if (is_float(first) || is_float(second)) return operation.real;
  const bool needs_value =
      instruction.condition != Condition::none || is_float(instruction.destination.type);
  const bool has_unsigned_long = first == Type::uq || second == Type::uq;
  return instruction.saturates || (needs_value && has_unsigned_long) ? operation.wide
                                                                     : operation.narrow;
}

}  // namespace

Execute select_arithmetic(std::string_view mnemonic, Instruction& instruction) {
  if (make_raw(passed_sources(mnemonic, instruction), instruction) && mnemonic == "mov")
    if (const Execute execute = select_copy(instruction)) return execute;
  Type& result_type = instruction.destination.type;
  if (mnemonic == "cmp") result_type = bits_of(result_type);
  if (mnemonic == "mac") instruction.sources[2] = implicit_accumulator(result_type);
  if (mnemonic == "addc" || mnemonic == "subb") instruction.writes_accumulator = false;
  for (const Operation& operation : operations)
    if (operation.mnemonic == mnemonic) return select_type(operation, instruction);
  return nullptr;
}

}  // namespace indium::sim::intel
