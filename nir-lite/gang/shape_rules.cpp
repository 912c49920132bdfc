#include "nir-lite/gang/shape_rules.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace indium::nir {
namespace {

using Trust = Shape::Trust;

// Each access evaluates the inexact part of its address again.
constexpr unsigned max_inexact_depth = 16;
// Keeps a gang's span far below the range of a 32-bit index.
constexpr int64_t max_guessed_stride = 1 << 16;

bool all_flat(std::span<const Shape> operands) {
  return std::ranges::all_of(operands, &Shape::is_flat);
}

// The stride of an operation that is linear in its operands, modulo its width.
std::optional<uint64_t> linear_stride(const Value& value, std::span<const Shape> operands) {
  auto stride = [&](size_t index) { return static_cast<uint64_t>(operands[index].stride); };
  auto constant = [&](size_t index) { return value.operand(index)->constant_bits(); };
  switch (value.op) {
    case Op::Add:
    case Op::PtrAdd: return stride(0) + stride(1);
    case Op::Sub: return stride(0) - stride(1);
    case Op::Mul:
      if (constant(0)) return *constant(0) * stride(1);
      if (constant(1)) return stride(0) * *constant(1);
      return std::nullopt;
    case Op::Shl:
      if (constant(1) && *constant(1) < value.type.bits) return stride(0) << *constant(1);
      return std::nullopt;
    case Op::Xor:
      if (constant(1) == truncate_bits(~uint64_t{0}, value.type.bits)) return -stride(0);
      return std::nullopt;
    case Op::Trunc:
    case Op::PtrToInt:
    case Op::IntToPtr:
    case Op::SpaceCast: return stride(0);
    case Op::Select:
      if (operands[0].is_flat() && stride(1) == stride(2)) return stride(1);
      return std::nullopt;
    default: return std::nullopt;
  }
}

// The stride that a monotonic or periodic operation has in most gangs.
std::optional<int64_t> likely_stride(const Value& value, std::span<const Shape> operands,
                                     Gang gang) {
  if (std::ranges::count(operands, false, &Shape::is_flat) != 1) return std::nullopt;
  const size_t moving = operands[0].is_flat() ? 1 : 0;
  if (moving >= operands.size()) return std::nullopt;
  const int64_t stride = operands[moving].stride;
  if (stride < -max_guessed_stride || stride > max_guessed_stride) return std::nullopt;
  const uint64_t span = std::abs(stride) * gang.columns;
  const unsigned bits = value.operand(moving)->type.bits;
  if (bits < 32 && span >= (uint64_t{1} << (bits - 1))) return std::nullopt;
  if (value.is(Op::ZExt) || value.is(Op::SExt)) return stride;
  if (operands.size() != 2) return std::nullopt;

  const std::optional<uint64_t> other = value.operand(1 - moving)->constant_bits();
  auto if_period_fits = [&](uint64_t period, int64_t result) {
    return moving == 0 && (!other || period >= span) ? std::optional(result) : std::nullopt;
  };
  switch (value.op) {
    case Op::SMin:
    case Op::SMax:
    case Op::UMin:
    case Op::UMax: return stride;
    case Op::SRem:
    case Op::URem: return if_period_fits(other.value_or(0), stride);
    case Op::And:
    case Op::Or:
    case Op::Xor: {
      const uint64_t touched = value.is(Op::And) ? ~other.value_or(0) : other.value_or(0);
      const uint64_t cleared = truncate_bits(touched, bits);
      if (value.is(Op::And) && other && cleared >= span - 1 && std::has_single_bit(cleared + 1))
        return 0;  // It rounds down.
      const bool spares_row = !other || (~touched & (touched - 1)) >= span - 1;
      return spares_row ? std::optional(stride) : std::nullopt;
    }
    case Op::SDiv:
    case Op::UDiv: return if_period_fits(other.value_or(0), 0);
    case Op::LShr:
    case Op::AShr: return if_period_fits(uint64_t{1} << (other.value_or(0) % 64), 0);
    case Op::IEq:
    case Op::INe:
    case Op::SLt:
    case Op::SLe:
    case Op::ULt:
    case Op::ULe: return value.operand(0)->type.is_int() ? std::optional(0) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

Shape join(Shape a, Shape b) {
  if (a.kind == Shape::Kind::Unknown) return b;
  if (b.kind == Shape::Kind::Unknown) return a;
  if (!a.is_strided() || !b.is_strided() || a.stride != b.stride) return Shape::varying();
  a.trust = std::max(a.trust, b.trust);
  a.depth = std::max(a.depth, b.depth);
  a.per_row |= b.per_row;
  return a;
}

std::optional<Shape> aligned_shape(const Value& value, std::span<const Shape> operands, Gang gang,
                                   const Alignment& alignment) {
  if (operands.empty() || operands.size() > 2 || value.type.is_vector()) return std::nullopt;
  Shape shape = operands[0];
  if (!shape.is_exact() || shape.stride <= 0 || shape.stride > max_guessed_stride)
    return std::nullopt;
  // Lanes differ in these low bits alone.
  const unsigned bits = std::bit_width(static_cast<uint64_t>(shape.stride) * (gang.columns - 1));
  if (alignment.zeros(value.operand(0)) < bits || bits >= value.operand(0)->type.bits)
    return std::nullopt;
  if (value.is(Op::ZExt) || value.is(Op::SExt)) return shape;
  if (operands.size() != 2 || !operands[1].is_exact() || !operands[1].is_flat())
    return std::nullopt;

  shape.per_row |= operands[1].per_row;
  const Shape flat = Shape::strided(0, shape.per_row);
  const uint64_t constant = value.operand(1)->constant_bits().value_or(0);
  const bool spares_low_bits = alignment.zeros(value.operand(1)) >= bits;
  const auto only_if = [](bool holds, Shape result) {
    return holds ? std::optional(result) : std::nullopt;
  };
  switch (value.op) {
    case Op::And:
      return spares_low_bits ? flat : only_if(truncate_bits(~constant, bits) == 0, shape);
    case Op::Or:
    case Op::Xor: return only_if(spares_low_bits, shape);
    case Op::LShr:
    case Op::AShr: return only_if(constant >= bits && constant < value.type.bits, flat);
    case Op::URem: return only_if(spares_low_bits && constant != 0, shape);
    case Op::UDiv: return only_if(spares_low_bits && constant != 0, flat);
    case Op::SLt:
    case Op::ULt: return only_if(spares_low_bits, flat);
    default: return std::nullopt;
  }
}

bool preserves_stride(const Value& value, std::span<const Shape> operands) {
  return all_flat(operands) || linear_stride(value, operands).has_value();
}

Shape pure_shape(const Value& value, std::span<const Shape> operands, Gang gang,
                 bool small_objects) {
  Shape shape = Shape::uniform();
  for (Shape operand : operands) {
    if (!operand.is_strided()) return Shape::varying();
    operand.stride = 0;
    shape = join(shape, operand);
  }
  if (shape.is_exact() && all_flat(operands)) return shape;
  if (value.type.is_vector() || value.type.is_float()) return Shape::varying();

  if (const std::optional<uint64_t> stride = linear_stride(value, operands)) {
    shape.stride = sign_extend(*stride, value.type.bits);
    if (shape.trust == Trust::InBounds && value.type.bits <= 32)
      return Shape::strided(shape.stride, shape.per_row);
  } else if (all_flat(operands)) {
    shape.trust = Trust::Likely;
  } else if (const std::optional<int64_t> likely = likely_stride(value, operands, gang)) {
    const bool widens_index = (value.is(Op::ZExt) || value.is(Op::SExt)) && shape.is_exact() &&
                              value.operand(0)->type.bits == 32;
    shape.stride = *likely;
    shape.trust = widens_index && small_objects ? Trust::InBounds : Trust::Likely;
  } else {
    return Shape::varying();
  }
  if (!shape.is_exact() && ++shape.depth > max_inexact_depth) return Shape::varying();
  return shape;
}

}  // namespace indium::nir
