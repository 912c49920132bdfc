// Integer arithmetic and shifts. A commutative operation has its constant on the right by now.
#include <array>
#include <bit>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

uint64_t sign_bit(Type type) { return uint64_t{1} << (type.bits - 1); }

// (x op c) op d is x op (c op d). If neither step of a sum wrapped and c + d does not, nor does it.
Value* merge_constants(Builder& b, Value* value) {
  const Value* inner = value->operand(0);
  const std::optional<uint64_t> c = constant_operand(inner, value->op);
  const std::optional<uint64_t> d = value->operand(1)->constant_bits();
  if (!c || !d) return nullptr;
  const uint64_t merged = *evaluate_lane(*value, std::array{*c, *d});
  Attributes flags;
  if (value->is(Op::Add)) {
    const bool overflows = ((*c ^ merged) & (*d ^ merged) & sign_bit(value->type)) != 0;
    flags.no_signed_wrap =
        value->attributes.no_signed_wrap && inner->attributes.no_signed_wrap && !overflows;
    flags.no_unsigned_wrap =
        value->attributes.no_unsigned_wrap && inner->attributes.no_unsigned_wrap && merged >= *c;
  } else if (value->is(Op::Mul)) {
    // Two factors whose bits together fit below the sign bit do not wrap.
    const bool fits = std::bit_width(*c) + std::bit_width(*d) < value->type.bits;
    flags.no_signed_wrap =
        value->attributes.no_signed_wrap && inner->attributes.no_signed_wrap && fits;
  }
  Value* constant = b.constant(value->operand(1)->type, merged);
  return b.emit(value->op, value->type, {inner->operand(0), constant}, flags);
}

Value* fold_add(Builder& b, Value* value, Value* x, Value* y) {
  if (is_zero(y)) return x;
  if (x->is(Op::Sub) && x->operand(1) == y) return x->operand(0);
  if (y->is(Op::Sub) && y->operand(1) == x) return y->operand(0);
  return merge_constants(b, value);
}

Value* fold_sub(Builder& b, const Value* value, Value* x, Value* y) {
  if (x == y) return b.constant(value->type, 0);
  if (x->is(Op::Add) && x->operand(0) == y) return x->operand(1);
  if (x->is(Op::Add) && x->operand(1) == y) return x->operand(0);
  const std::optional<uint64_t> c = y->constant_bits();
  if (!c) return nullptr;
  const bool no_wrap = value->attributes.no_signed_wrap && *c != sign_bit(value->type);
  return b.emit(Op::Add, value->type, {x, b.constant(value->type, -*c)},
                {.no_signed_wrap = no_wrap});
}

Value* fold_division(Builder& b, const Value* value, Value* x, const Value* y) {
  const uint64_t divisor = y->constant_bits().value_or(0);
  const bool is_signed = value->is(Op::SDiv) || value->is(Op::SRem);
  const bool quotient = value->is(Op::SDiv) || value->is(Op::UDiv);
  const uint64_t sign = sign_bit(value->type);
  if (!std::has_single_bit(divisor) || (is_signed && divisor == sign)) return nullptr;
  const unsigned shift = std::countr_zero(divisor);
  if (!is_signed || divisor == 1 || (possible_bits(*x) & sign) == 0)
    return quotient ? b.binary_with(Op::LShr, x, shift) : b.binary_with(Op::And, x, divisor - 1);
  // A shift rounds down, so a negative dividend first gains divisor - 1.
  Value* negative = b.binary_with(Op::AShr, x, value->type.bits - 1);
  Value* biased = b.add(x, b.binary_with(Op::And, negative, divisor - 1));
  return quotient ? b.binary_with(Op::AShr, biased, shift)
                  : b.sub(x, b.binary_with(Op::And, biased, -divisor));
}

// A shift's amount without the mask that OpenCL C puts on it.
Value* unmasked(Value* amount) {
  return constant_operand(amount, Op::And) == amount->type.bits - 1U ? amount->operand(0) : amount;
}

// Whether a + b is a multiple of the width because a is k - b or both are constants.
bool complements(const Value* a, const Value* b) {
  const unsigned width = a->type.bits;
  if (a->constant_bits() && b->constant_bits())
    return (a->lane_bits(0) + b->lane_bits(0)) % width == 0;
  return a->is(Op::Sub) && unmasked(a->operand(1)) == b &&
         a->operand(0)->constant_bits().value_or(1) % width == 0;
}

Value* fold_rotation(Builder& b, const Value* left, const Value* right) {
  if (left->is(Op::LShr)) std::swap(left, right);
  if (!left->is(Op::Shl) || !right->is(Op::LShr) || left->operand(0) != right->operand(0))
    return nullptr;
  Value* up = unmasked(left->operand(1));
  Value* down = unmasked(right->operand(1));
  if (!complements(up, down) && !complements(down, up)) return nullptr;
  return b.binary(Op::RotateLeft, left->operand(0), up);
}

Value* fold_mask(Builder& b, Value* value, Value* x, const Value* y) {
  const std::optional<uint64_t> mask = y->constant_bits();
  if (!mask) return nullptr;
  const uint64_t possible = possible_bits(*x);
  if ((possible & *mask) == possible) return x;
  if ((possible & *mask) == 0) return b.constant(value->type, 0);
  return merge_constants(b, value);
}

}  // namespace

Value* fold_arithmetic(Builder& b, Value* value) {
  if (value->operands().size() != 2) return nullptr;
  Value* x = value->operand(0);
  Value* y = value->operand(1);
  switch (value->op) {
    case Op::Add: return fold_add(b, value, x, y);
    case Op::Sub: return fold_sub(b, value, x, y);
    case Op::Mul:
      if (is_zero(y)) return y;
      return equals(y, 1) ? x : merge_constants(b, value);
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return fold_division(b, value, x, y);
    case Op::And: return fold_mask(b, value, x, y);
    case Op::Or:
      if (is_all_ones(y)) return y;
      if (Value* rotation = fold_rotation(b, x, y)) return rotation;
      [[fallthrough]];
    case Op::Xor:
    case Op::PtrAdd: return is_zero(y) ? x : merge_constants(b, value);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return is_zero(y) || is_zero(x) ? x : nullptr;
    case Op::RotateLeft:
      if (unmasked(y) != y) return with_operand(value, 1, unmasked(y));
      return y->constant_bits().value_or(1) % value->type.bits == 0 ? x : nullptr;
    case Op::SMin:
    case Op::SMax:
    case Op::UMin:
    case Op::UMax: return x == y ? x : nullptr;
    default: return nullptr;
  }
}

}  // namespace indium::nir::rules
