#include <algorithm>

#include "drivers/intel/abi.hpp"
#include "drivers/intel/compiler/adapt.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::intel {
namespace {

using namespace nir;
using builtins::Expr;

// IGC saturates the sum of two least longs to the greatest.
Value* add_longs_saturating(Builder& b, const Value& addition) {
  const Expr x(b, addition.operand(0)), y(b, addition.operand(1));
  const Expr sum = x + y;
  return select(((sum ^ x) & (sum ^ y)) < 0, (x >> 63) ^ INT64_MAX, sum).value();
}

// IGC's saturating difference of longs goes the wrong way where an operand is the least.
Value* subtract_longs_saturating(Builder& b, const Value& subtraction) {
  const Expr x(b, subtraction.operand(0)), y(b, subtraction.operand(1));
  const Expr difference = x - y;
  return select(((difference ^ x) & (x ^ y)) < 0, (x >> 63) ^ INT64_MAX, difference).value();
}

// The same integer, of which IGC knows nothing.
Value* opaque(Builder& b, Value* value) {
  const Expr zero = unknown_zero(b, value->type);
  return (zero.with(value) ^ zero).value();
}

// Like `opaque`, but two of these in a row do not cancel.
Value* fenced(Builder& b, Expr x) { return (x | unknown_zero(b, x.type())).value(); }

bool is_sum(const Value* value) { return value->is(Op::Add) || value->is(Op::Sub); }

// IGC reads p[(uchar)(i + 1)] and p[(uchar)i] as one vector, as if the sum could not wrap.
Value* hide_wrapping_sum(Builder& b, Value* extension) {
  Value* narrow = extension->operand(0);
  if (narrow->type.bits > 16 || !is_sum(narrow->is(Op::Trunc) ? narrow->operand(0) : narrow))
    return nullptr;
  extension->set_operand(0, opaque(b, narrow));
  return extension;
}

// On Gen9, IGC loses the first minus of `-(short)x - (5 - x * 7)`.
Value* hide_truncation(Builder& b, Value* extension) {
  Value* narrow = extension->operand(0);
  if (narrow->type.bits > 16 || !narrow->is(Op::Trunc)) return nullptr;
  extension->set_operand(0, fenced(b, {b, narrow}));
  return extension;
}

// IGC folds abs into the operands of an unsigned division, where it has no effect. Its own 64-bit
// signed division comes to that when the operands are widened ints.
Value* hide_division_operands(Builder& b, Value* division) {
  if (division->operand(1)->is(Op::Constant)) return nullptr;
  for (const size_t index : {0, 1})
    division->set_operand(index, opaque(b, division->operand(index)));
  return division;
}

// LLVM makes a population count of tests like `(x & (x - 1)) == 0`. IGC 1.0.12504 has none of 64
// bits, and silently leaves it out.
Value* hide_from_idioms(Builder& b, Value* conjunction) {
  const auto operands = conjunction->operands();
  const auto is_constant = [](const Value* value) { return value->is(Op::Constant); };
  if (conjunction->type.element() != i64 || std::ranges::none_of(operands, is_sum) ||
      std::ranges::any_of(operands, is_constant))
    return nullptr;
  conjunction->set_operand(0, opaque(b, operands[0]));
  return conjunction;
}

// Gen12's instruction has no source modifiers, and IGC drops a negation that it has made one of.
Value* hide_from_modifiers(Builder& b, Value* rotation) {
  if (rotation->type.bits == 64) return nullptr;
  for (const size_t index : {0, 1})
    if (!rotation->operand(index)->is(Op::Constant))
      rotation->set_operand(index, opaque(b, rotation->operand(index)));
  return rotation;
}

// Makes a constant operand opaque if a lane of it is troublesome.
Value* hide_constant(Builder& b, Value* user, const auto& is_troublesome) {
  for (const size_t index : {0, 1}) {
    Value* operand = user->operand(index);
    if (!operand->is(Op::Constant) || std::ranges::none_of(operand->literals, is_troublesome))
      continue;
    user->set_operand(index, opaque(b, operand));
    return user;
  }
  return nullptr;
}

// IGC makes a sum of `(x << n) | constant` if the constant, read as a signed int, is below the
// shifted bits.
Value* hide_large_constant(Builder& b, Value* disjunction) {
  if (disjunction->type.bits < 8) return nullptr;
  const unsigned sign_bit = std::min<unsigned>(disjunction->type.bits, 32) - 1;
  return hide_constant(b, disjunction, [&](uint64_t lane) { return lane >> sign_bit != 0; });
}

// IGC tests `x << 31` for zero by cutting x down to a bool, which it makes by testing all of x.
Value* hide_longest_shift(Builder& b, Value* shift) {
  const unsigned top = shift->type.bits - 1;
  if (shift->is(Op::Mul))
    return hide_constant(b, shift, [&](uint64_t lane) { return lane == uint64_t{1} << top; });
  return hide_constant(b, shift, [&](uint64_t lane) { return (lane & top) == top; });
}

// IGC may find out more about the operands than is known here.
// It also sees -x in `~(x - 1)` and `~x + 1`.
bool may_be_negation(const Value& value) {
  const auto is_xor = [](const Value* operand) { return operand->is(Op::Xor); };
  return value.is(Op::Sub) || value.is(Op::Mul) ||
         (value.is(Op::Xor) && std::ranges::any_of(value.operands(), is_sum)) ||
         (value.is(Op::Add) && std::ranges::any_of(value.operands(), is_xor));
}

// IGC makes these in a wider type, and hands them to their users without cutting them back.
Value* hide_narrow_result(Builder& b, const Value& value) {
  if (value.type.bits > 16) return nullptr;
  return fenced(b, copy_of(b, value));
}

// IGC takes the product of two ushorts to fit in a signed int.
Value* multiply_narrow_high(Builder& b, const Value& product) {
  if (product.type.bits > 16) return nullptr;
  const auto widened = [&](size_t index) {
    const Op extension = product.is(Op::SMulHigh) ? Op::SExt : Op::ZExt;
    return Expr(b, b.convert(extension, product.operand(index), i32));
  };
  const Expr high = (widened(0) * widened(1)) >> product.type.bits;
  return fenced(b, high.to(product.type.element()));
}

// IGC takes the high half of a long's square to be below 2^62, which the least long's is not.
Value* hide_long_high(Builder& b, const Value& product) { return fenced(b, copy_of(b, product)); }

}  // namespace

Expr unknown_zero(Builder& b, Type type) {
  const uint64_t fields = b.function().kernel->launch_block_size();
  return {b, b.load_launch(type.element(), fields + offsetof(DispatchFields, zero))};
}

bool adapt_integers(Function& kernel, uint32_t sub_group_size) {
  return rewrite(kernel, [&](Builder& b, Value* value) -> Value* {
    const bool is_long = value->type.bits == 64;
    switch (value->op) {
      case Op::SDiv:
      case Op::SRem:
      case Op::UDiv:
      case Op::URem: return hide_division_operands(b, value);
      case Op::And: return hide_from_idioms(b, value);
      case Op::Or: return hide_large_constant(b, value);
      case Op::Shl: return hide_longest_shift(b, value);
      case Op::RotateLeft: return hide_from_modifiers(b, value);
      case Op::Abs: return hide_narrow_result(b, *value);
      case Op::Add:
      case Op::Sub:
      case Op::Xor: return may_be_negation(*value) ? hide_narrow_result(b, *value) : nullptr;
      case Op::Mul: {
        Value* product = hide_longest_shift(b, value);
        return value->type.bits > 16 ? product : hide_narrow_result(b, *value);
      }
      case Op::SMulHigh:
        return is_long ? hide_long_high(b, *value) : multiply_narrow_high(b, *value);
      case Op::UMulHigh: return multiply_narrow_high(b, *value);
      case Op::Trunc:
        return may_be_negation(*value->operand(0)) ? hide_narrow_result(b, *value) : nullptr;
      case Op::SExt: return hide_truncation(b, value);
      case Op::ZExt: return hide_wrapping_sum(b, value);
      case Op::SAddSat: return is_long ? add_longs_saturating(b, *value) : nullptr;
      case Op::SSubSat: return is_long ? subtract_longs_saturating(b, *value) : nullptr;
      case Op::SubGroupShuffle:  // The lane becomes the address of a register.
        value->set_operand(1, b.binary_with(Op::And, value->operand(1), sub_group_size - 1));
        return value;
      default: return nullptr;
    }
  });
}

}  // namespace indium::intel
