#include "nir-lite/analysis/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {
namespace {

using Result = std::optional<uint64_t>;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

constexpr uint64_t all_bits = ~uint64_t{0};

uint64_t reverse_bits(uint64_t value, unsigned bits) {
  uint64_t reversed = 0;
  for (unsigned bit = 0; bit < bits; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
}

// Operations on the bits alone, whatever their type.
Result evaluate_bits(Op op, unsigned bits, uint64_t a, uint64_t b) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  const Wide signed_a = sign_extend(a, bits);
  const Wide signed_b = sign_extend(b, bits);
  auto saturate = [&](Wide value) { return std::clamp(value, -Wide{sign}, Wide{sign - 1}); };
  auto defined = [](bool condition, auto compute) {
    return condition ? Result(compute()) : std::nullopt;
  };
  const bool divides = b != 0 && (a != sign || signed_b != -1);
  switch (op) {
    case Op::PtrAdd:
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::SDiv: return defined(divides, [&] { return signed_a / signed_b; });
    case Op::SRem: return defined(divides, [&] { return signed_a % signed_b; });
    case Op::UDiv: return defined(b != 0, [&] { return a / b; });
    case Op::URem: return defined(b != 0, [&] { return a % b; });
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return defined(b < bits, [&] { return a << b; });
    case Op::LShr: return defined(b < bits, [&] { return a >> b; });
    case Op::AShr: return defined(b < bits, [&] { return signed_a >> b; });
    case Op::RotateLeft: return a << b % bits | a >> (bits - b % bits) % bits;
    case Op::SMin: return std::min(signed_a, signed_b);
    case Op::SMax: return std::max(signed_a, signed_b);
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::Abs: return signed_a < 0 ? -signed_a : signed_a;
    case Op::SMulHigh: return signed_a * signed_b >> bits;
    case Op::UMulHigh: return UnsignedWide{a} * b >> bits;
    case Op::SAddSat: return saturate(signed_a + signed_b);
    case Op::SSubSat: return saturate(signed_a - signed_b);
    case Op::UAddSat: return a + std::min(b, truncate_bits(~a, bits));
    case Op::USubSat: return a - std::min(a, b);
    case Op::Clz: return bits - std::bit_width(a);
    case Op::Ctz: return std::min<unsigned>(std::countr_zero(a), bits);
    case Op::Popcount: return std::popcount(a);
    case Op::BitReverse: return reverse_bits(a, bits);
    case Op::IEq: return a == b;
    case Op::INe: return a != b;
    case Op::SLt: return signed_a < signed_b;
    case Op::SLe: return signed_a <= signed_b;
    case Op::ULt: return a < b;
    case Op::ULe: return a <= b;
    case Op::FNeg: return a ^ sign;
    case Op::FAbs: return a & ~sign;
    case Op::CopySign: return (a & ~sign) | (b & sign);
    case Op::SExt: return signed_a;
    case Op::Trunc:
    case Op::ZExt:
    case Op::PtrToInt:
    case Op::IntToPtr: return a;
    case Op::SpaceCast: return defined(a == 0, [] { return 0; });
    default: return std::nullopt;
  }
}

// For +, -, *, / and sqrt, rounding a double again gives the correctly rounded float or half.
// NaN stands for no answer, since targets disagree on a NaN's bits.
double evaluate_real(Op op, unsigned bits, double a, double b, double c) {
  const bool zeros = a == 0 && b == 0;  // Either may be the least.
  switch (op) {
    case Op::FAdd: return a + b;
    case Op::FSub: return a - b;
    case Op::FMul: return a * b;
    case Op::FDiv: return a / b;
    case Op::Fma:
      if (bits == 16) return NAN;
      return bits == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c);
    case Op::FMin: return zeros ? NAN : std::min(a, b);
    case Op::FMax: return zeros ? NAN : std::max(a, b);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::RoundToZero: return std::trunc(a);
    case Op::RoundToEven: return std::nearbyint(a);
    case Op::FResize: return a;
    default: return NAN;
  }
}

Result evaluate_float(Op op, unsigned from, unsigned to, const uint64_t (&operands)[3]) {
  const double a = bits_to_float(operands[0], from);
  const double b = bits_to_float(operands[1], from);
  const double range = std::ldexp(1.0, static_cast<int>(to));
  switch (op) {
    case Op::FEq: return a == b;
    case Op::FNe: return a != b;
    case Op::FLt: return a < b;
    case Op::FLe: return a <= b;
    case Op::FToS:
      return a >= -range / 2 && a < range / 2 ? Result(static_cast<int64_t>(a)) : std::nullopt;
    case Op::FToU: return a > -1 && a < range ? Result(static_cast<uint64_t>(a)) : std::nullopt;
    default: break;
  }
  const double result = evaluate_real(op, to, a, b, bits_to_float(operands[2], from));
  return std::isnan(result) || std::isnan(b) ? std::nullopt : Result(float_to_bits(result, to));
}

// A 64-bit integer must not be rounded to a double on its way to a float.
template <typename Integer>
uint64_t integer_to_float(Integer value, unsigned bits) {
  return float_to_bits(bits == 32 ? static_cast<float>(value) : static_cast<double>(value), bits);
}

uint64_t bits_up_to(uint64_t limit) { return truncate_bits(all_bits, std::bit_width(limit)); }

// The bits that a sum or product may have, given those of its operands.
uint64_t possible_result(Op op, uint64_t a, uint64_t b) {
  uint64_t largest = 0;
  const bool is_sum = op == Op::Add;
  if (is_sum ? __builtin_add_overflow(a, b, &largest) : __builtin_mul_overflow(a, b, &largest))
    largest = all_bits;
  const int zeros = is_sum ? std::countr_zero(a | b) : std::countr_zero(a) + std::countr_zero(b);
  return zeros < 64 ? bits_up_to(largest) >> zeros << zeros : 0;
}

uint64_t possible_bits(const Value& value, unsigned depth) {
  const unsigned width = value.type.bits;
  const uint64_t unknown = truncate_bits(all_bits, width);
  if (value.is(Op::Constant)) {
    uint64_t bits = 0;
    for (uint64_t lane : value.literals) bits |= lane;
    return bits;
  }
  if (depth == 0) return unknown;
  auto of = [&](size_t index) { return possible_bits(*value.operand(index), depth - 1); };
  const uint64_t right =
      value.operands().size() == 2 ? value.operand(1)->constant_bits().value_or(0) : 0;
  const bool shifts = right != 0 && right < width;
  switch (value.op) {
    case Op::And: return of(0) & of(1);
    case Op::Or:
    case Op::Xor: return of(0) | of(1);
    case Op::Select: return of(1) | of(2);
    case Op::Splat:
    case Op::ZExt:
    case Op::Trunc: return of(0) & unknown;
    case Op::Shl: return shifts ? of(0) << right & unknown : unknown;
    case Op::LShr: return shifts ? of(0) >> right : unknown;
    case Op::Add:
    case Op::Mul: return possible_result(value.op, of(0), of(1)) & unknown;
    case Op::SExt: {
      const uint64_t narrow = of(0);
      return narrow >> (value.operand(0)->type.bits - 1) == 0 ? narrow : unknown;
    }
    case Op::AShr: {
      const uint64_t whole = shifts ? of(0) : unknown;
      return whole >> (width - 1) == 0 ? whole >> right : unknown;
    }
    case Op::UDiv: return right != 0 ? bits_up_to(of(0) / right) : unknown;
    case Op::URem: return right != 0 ? bits_up_to(right - 1) : unknown;
    case Op::UMin: return bits_up_to(std::min(of(0), of(1)));
    case Op::LocalId:
      if (value.attributes.bound != 0) return bits_up_to(value.attributes.bound - 1);
      [[fallthrough]];
    // No driver makes groups of 2^15 work-items.
    case Op::LocalSize:
    case Op::EnqueuedLocalSize:
    case Op::LocalLinearId:
    case Op::SubGroupId:
    case Op::SubGroupLocalId: return truncate_bits(all_bits, 15);
    default: return unknown;
  }
}

}  // namespace

Result evaluate_lane(const Value& instruction, std::span<const uint64_t> operands) {
  if (operands.empty() || operands.size() > 3) return std::nullopt;
  uint64_t lanes[3] = {};
  std::ranges::copy(operands, lanes);
  const Op op = instruction.op;
  const Type from = instruction.operand(0)->type;
  const unsigned to = instruction.type.bits;
  if (op == Op::Select) return lanes[lanes[0] != 0 ? 1 : 2];
  if (op == Op::SToF) return integer_to_float(sign_extend(lanes[0], from.bits), to);
  if (op == Op::UToF) return integer_to_float(lanes[0], to);
  Result result = evaluate_bits(op, from.bits, lanes[0], lanes[1]);
  if (!result && from.is_float()) result = evaluate_float(op, from.bits, to, lanes);
  return result ? Result(truncate_bits(*result, to)) : std::nullopt;
}

uint64_t possible_bits(const Value& value) { return possible_bits(value, 6); }

OffsetPointer split_constant_offset(Value* pointer) {
  uint64_t offset = 0;
  while (pointer->is(Op::SpaceCast) ||
         (pointer->is(Op::PtrAdd) && pointer->operand(1)->constant_bits())) {
    if (pointer->is(Op::PtrAdd)) offset += *pointer->operand(1)->constant_bits();
    pointer = pointer->operand(0);
  }
  return {pointer, offset};
}

}  // namespace indium::nir
