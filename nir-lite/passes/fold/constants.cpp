// Instructions whose operands are constants, or a choice between two.
#include <algorithm>

#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

bool is_constant(const Value* value) { return value->is(Op::Constant); }

Value* evaluate(Builder& b, const Value& value, std::span<Value* const> operands) {
  // The device's own answer may differ, and must not depend on what a variant knows.
  if (value.attributes.relaxed) return nullptr;
  const bool alike =
      std::ranges::all_of(operands, [](Value* x) { return x->literals.size() == 1; });
  std::vector<uint64_t> lanes(alike ? 1 : value.type.lanes);
  std::vector<uint64_t> inputs(operands.size());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    for (size_t index = 0; index < inputs.size(); ++index)
      inputs[index] = operands[index]->lane_bits(lane);
    const std::optional<uint64_t> result = evaluate_lane(value, inputs);
    if (!result) return nullptr;
    lanes[lane] = *result;
  }
  return b.function().constant_lanes(value.type, std::move(lanes));
}

// Every device is little-endian.
Value* evaluate_bitcast(Builder& b, const Value& constant, Type type) {
  const unsigned from = constant.type.element_size();
  const unsigned to = type.element_size();
  std::vector<uint64_t> lanes(type.lanes);
  for (unsigned byte = 0; byte < type.size(); ++byte)
    lanes[byte / to] |= (constant.lane_bits(byte / from) >> byte % from * 8 & 0xff)
                        << byte % to * 8;
  return b.function().constant_lanes(type, std::move(lanes));
}

Value* evaluate_mask_bits(Builder& b, const Value& mask) {
  uint64_t bits = 0;
  for (unsigned lane = 0; lane < mask.type.lanes; ++lane) bits |= mask.lane_bits(lane) << lane;
  return b.constant(i64, bits);
}

Value* fold_constant_operands(Builder& b, Value* value) {
  const Value* first = value->operand(0);
  switch (value->op) {
    case Op::Bitcast: return evaluate_bitcast(b, *first, value->type);
    case Op::Likely:
    case Op::Opaque: return value->operand(0);
    case Op::Any: return b.constant(boolean, is_zero(first) ? 0 : 1);
    case Op::All: return b.constant(boolean, is_all_ones(first) ? 1 : 0);
    case Op::MaskBits: return evaluate_mask_bits(b, *first);
    default: return value->is(Lanewise) ? evaluate(b, *value, value->operands()) : nullptr;
  }
}

// f(c ? x : y) is c ? f(x) : f(y). This undoes C's habit of turning truth values into integers.
Value* fold_choice(Builder& b, Value* value, size_t index) {
  const Value* choice = value->operand(index);
  Value* alternatives[2];
  if (is_boolean_extension(choice)) {
    alternatives[0] = b.constant(choice->type, choice->is(Op::SExt) ? ~uint64_t{0} : 1);
    alternatives[1] = b.constant(choice->type, 0);
  } else if (choice->is(Op::Select) &&
             std::ranges::all_of(choice->operands().last(2), is_constant)) {
    std::ranges::copy(choice->operands().last(2), alternatives);
  } else {
    return nullptr;
  }
  std::vector<Value*> operands(value->operands().begin(), value->operands().end());
  for (Value*& alternative : alternatives) {
    operands[index] = alternative;
    alternative = evaluate(b, *value, operands);
    if (alternative == nullptr) return nullptr;
  }
  return b.select(choice->operand(0), alternatives[0], alternatives[1]);
}

}  // namespace

Value* fold_constants(Builder& b, Value* value) {
  if (!value->is(Pure)) return nullptr;
  const std::span<Value* const> operands = value->operands();
  const auto variable = std::ranges::find_if_not(operands, is_constant);
  if (variable == operands.end()) return fold_constant_operands(b, value);
  if (value->is(Commutative) && is_constant(operands[0])) {
    Value* constant = operands[0];
    return with_operand(with_operand(value, 0, operands[1]), 1, constant);
  }
  if (value->is(Lanewise) && std::all_of(variable + 1, operands.end(), is_constant))
    return fold_choice(b, value, variable - operands.begin());
  return nullptr;
}

}  // namespace indium::nir::rules
