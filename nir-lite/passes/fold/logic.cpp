// Truth values: comparisons, masks, selects and branches.
#include <algorithm>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

// The x of `xor x, -1`.
Value* inverted(const Value* value) {
  return value->is(Op::Xor) && is_all_ones(value->operand(1)) ? value->operand(0) : nullptr;
}

// The comparison that, with the operands swapped, has the opposite result.
std::optional<Op> opposite_comparison(Op op) {
  constexpr Op pairs[][2] = {
      {Op::IEq, Op::INe}, {Op::SLt, Op::SLe}, {Op::ULt, Op::ULe}, {Op::FEq, Op::FNe}};
  for (const auto& [first, second] : pairs)
    if (op == first || op == second) return op == first ? second : first;
  return std::nullopt;
}

bool are_opposite(const Value* x, const Value* y) {
  if (inverted(x) == y || inverted(y) == x) return true;
  if (opposite_comparison(x->op) != y->op) return false;
  return (x->operand(0) == y->operand(1) && x->operand(1) == y->operand(0)) ||
         (x->is(Commutative) && std::ranges::equal(x->operands(), y->operands()));
}

bool has_operand(const Value* value, Op op, const Value* operand) {
  return value->is(op) && (value->operand(0) == operand || value->operand(1) == operand);
}

// (m and c) or (m and not c) is m: the mask after both sides of a branch.
Value* rejoined_mask(const Value* x, const Value* y) {
  if (!x->is(Op::And) || !y->is(Op::And)) return nullptr;
  for (size_t i = 0; i < 2; ++i)
    for (size_t j = 0; j < 2; ++j)
      if (x->operand(i) == y->operand(j) && are_opposite(x->operand(1 - i), y->operand(1 - j)))
        return x->operand(i);
  return nullptr;
}

Value* fold_and_or(Builder& b, Op op, Value* x, Value* y) {
  const Op dual = op == Op::And ? Op::Or : Op::And;
  if (x == y || has_operand(x, op, y) || has_operand(y, dual, x)) return x;
  if (has_operand(y, op, x) || has_operand(x, dual, y)) return y;
  if (are_opposite(x, y)) return b.constant(x->type, op == Op::And ? 0 : ~uint64_t{0});
  return op == Op::Or ? rejoined_mask(x, y) : nullptr;
}

Value* fold_xor(Builder& b, const Value* x, const Value* y) {
  if (x == y) return b.constant(x->type, 0);
  const std::optional<Op> opposite = opposite_comparison(x->op);
  if (!opposite || !is_all_ones(y) || x->uses().size() != 1) return nullptr;
  return b.compare(*opposite, x->operand(1), x->operand(0));
}

Value* fold_bitwise(Builder& b, const Value* value) {
  Value* x = value->operand(0);
  Value* y = value->operand(1);
  if (is_boolean_extension(x) && is_boolean_extension(y) && x->op == y->op)
    return b.convert(x->op, b.binary(value->op, x->operand(0), y->operand(0)), value->type);
  return value->is(Op::Xor) ? fold_xor(b, x, y) : fold_and_or(b, value->op, x, y);
}

Value* fold_comparison(Builder& b, const Value* value) {
  const Op op = value->op;
  const Value* x = value->operand(0);
  const Value* y = value->operand(1);
  auto answer = [&](bool truth) { return b.constant(value->type, truth ? 1 : 0); };
  if (x == y) return answer(op == Op::IEq || op == Op::SLe || op == Op::ULe);
  if (op == Op::ULt && is_zero(y)) return answer(false);
  if (op == Op::ULe && is_zero(x)) return answer(true);
  const std::optional<uint64_t> limit = y->constant_bits();
  if (!limit || sign_extend(*limit, y->type.bits) < 0) return nullptr;
  const uint64_t largest = possible_bits(*x);
  if (largest < *limit) return answer(op != Op::IEq);
  const bool never_negative = sign_extend(largest, x->type.bits) >= 0;
  return op == Op::SLt && *limit == 0 && never_negative ? answer(false) : nullptr;
}

Value* fold_minimum(Builder& b, const Value* condition, Value* x, Value* y) {
  const bool is_signed = condition->is(Op::SLt) || condition->is(Op::SLe);
  if (!x->type.is_int() || !(is_signed || condition->is(Op::ULt) || condition->is(Op::ULe)))
    return nullptr;
  if (condition->operand(0) == x && condition->operand(1) == y)
    return b.binary(is_signed ? Op::SMin : Op::UMin, x, y);
  if (condition->operand(0) == y && condition->operand(1) == x)
    return b.binary(is_signed ? Op::SMax : Op::UMax, x, y);
  return nullptr;
}

// An unspecified operand does no harm to `and` and `or`, so they may stand for && and ||.
Value* fold_boolean_select(Builder& b, Value* condition, Value* x, Value* y) {
  if (is_zero(y) || y == condition) return b.binary(Op::And, condition, x);
  if (is_all_ones(x) || x == condition) return b.binary(Op::Or, condition, y);
  if (is_zero(x)) return b.binary(Op::And, b.invert(condition), y);
  if (is_all_ones(y)) return b.binary(Op::Or, b.invert(condition), x);
  return nullptr;
}

bool is_zero_or_one(const Value* value) {
  return is_zero(value) || equals(value, 1) || (value->is(Op::ZExt) && is_boolean_extension(value));
}

Value* fold_integer_select(Builder& b, Value* condition, Value* x, Value* y) {
  if (is_all_ones(x) && is_zero(y)) return b.convert(Op::SExt, condition, x->type);
  if (!is_zero_or_one(x) || !is_zero_or_one(y)) return nullptr;
  auto truth = [&](const Value* value) {
    return value->is(Op::ZExt) ? value->operand(0)
                               : b.constant(condition->type, value->lane_bits(0));
  };
  return b.convert(Op::ZExt, b.select(condition, truth(x), truth(y)), x->type);
}

Value* fold_select(Builder& b, Value* value) {
  Value* condition = value->operand(0);
  Value* x = value->operand(1);
  Value* y = value->operand(2);
  if (x == y || is_all_ones(condition) || y->is(Op::Undef)) return x;
  if (is_zero(condition) || x->is(Op::Undef) || condition->is(Op::Undef)) return y;
  if (Value* positive = inverted(condition)) return b.select(positive, y, x);
  for (size_t arm : {1, 2}) {
    const Value* inner = value->operand(arm);
    if (inner->is(Op::Select) && inner->operand(0) == condition)
      return with_operand(value, arm, inner->operand(arm));
  }
  if (Value* minimum = fold_minimum(b, condition, x, y)) return minimum;
  if (condition->type.lanes != x->type.lanes) return nullptr;
  if (x->type.is_bool()) return fold_boolean_select(b, condition, x, y);
  return x->type.is_int() ? fold_integer_select(b, condition, x, y) : nullptr;
}

Value* fold_branch(Value* branch) {
  Value* positive = inverted(branch->operand(0));
  if (positive == nullptr) return nullptr;
  Block* if_true = branch->blocks()[0];
  branch->set_block(0, branch->blocks()[1]);
  branch->set_block(1, if_true);
  return with_operand(branch, 0, positive);
}

}  // namespace

Value* fold_logic(Builder& b, Value* value) {
  if (value->is(Bitwise)) return fold_bitwise(b, value);
  if (value->is(Compares) && !value->operand(0)->type.is_float()) return fold_comparison(b, value);
  if (value->is(Op::FLt) && value->operand(0) == value->operand(1))
    return b.constant(value->type, 0);
  if (value->is(Op::Select)) return fold_select(b, value);
  return value->is(Op::Branch) ? fold_branch(value) : nullptr;
}

}  // namespace indium::nir::rules
