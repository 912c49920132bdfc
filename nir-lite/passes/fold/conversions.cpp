// Conversions that undo or continue one another.
#include <algorithm>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

// `i += get_local_size(0)` widens an int, adds, and narrows it again.
Value* narrow_sum(Builder& b, Type type, const Value* sum) {
  const Value* wide = sum->operand(0);
  if ((!wide->is(Op::SExt) && !wide->is(Op::ZExt)) || wide->operand(0)->type != type)
    return nullptr;
  return b.add(wide->operand(0), b.resize(sum->operand(1), type));
}

Value* fold_truncation(Builder& b, const Value* value, const Value* x) {
  if (x->is(Op::Add) && x->type.bits == 64) return narrow_sum(b, value->type, x);
  if (!x->is(Op::Trunc) && !x->is(Op::ZExt) && !x->is(Op::SExt)) return nullptr;
  return b.resize(x->operand(0), value->type, x->is(Op::SExt));
}

Value* fold_extension(Builder& b, const Value* value, const Value* x) {
  if (x->is(Op::ZExt) || x->op == value->op) return b.convert(x->op, x->operand(0), value->type);
  if (!x->is(Op::Trunc)) return nullptr;
  const unsigned kept = x->type.bits - (value->is(Op::SExt) ? 1 : 0);
  const bool lossless = possible_bits(*x->operand(0)) >> kept == 0;
  return lossless ? b.resize(x->operand(0), value->type) : nullptr;
}

// Every target converts signed 32-bit integers fastest. IDs are the commonest that are known to
// fit.
Value* fold_integer_to_float(Builder& b, const Value* value, Value* x) {
  const bool is_best = x->type.bits < 32 || (x->type.bits == 32 && value->is(Op::SToF));
  if (is_best || possible_bits(*x) >> 31 != 0) return nullptr;
  return b.convert(Op::SToF, b.resize(x, i32), value->type);
}

// The operand of `x` if `value` takes `x` back to it.
Value* round_trip(const Value* value, const Value* x, Op inverse) {
  return x->is(inverse) && x->operand(0)->type == value->type ? x->operand(0) : nullptr;
}

}  // namespace

Value* fold_conversion(Builder& b, Value* value) {
  Value* x = value->operand(0);
  constexpr Op keep_undef[] = {Op::Trunc, Op::PtrToInt, Op::IntToPtr, Op::SpaceCast, Op::Bitcast};
  if (x->is(Op::Undef) && std::ranges::count(keep_undef, value->op) != 0)
    return b.undef(value->type);
  switch (value->op) {
    case Op::Trunc: return fold_truncation(b, value, x);
    case Op::ZExt:
    case Op::SExt: return fold_extension(b, value, x);
    case Op::SToF:
    case Op::UToF: return fold_integer_to_float(b, value, x);
    case Op::Bitcast:
      if (x->type == value->type) return x;
      return x->is(Op::Bitcast) ? b.bitcast(x->operand(0), value->type) : nullptr;
    case Op::PtrToInt: return round_trip(value, x, Op::IntToPtr);
    case Op::IntToPtr: return round_trip(value, x, Op::PtrToInt);
    case Op::SpaceCast: return x->type == value->type ? x : round_trip(value, x, Op::SpaceCast);
    case Op::FNeg: return round_trip(value, x, Op::FNeg);
    default: return nullptr;
  }
}

}  // namespace indium::nir::rules
