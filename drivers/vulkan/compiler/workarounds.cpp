// We cannot choose a device's instructions, so we hide from its compiler what it would get wrong.
// NVIDIA's faults are those that docs/nvidia.md lists for CUDA's assembler, and their like.
#include <algorithm>

#include "drivers/vulkan/compiler/passes.hpp"
#include "nir-lite/gpu/float_workarounds.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;

bool is_narrow(Type type) { return type.is_int() && type.bits < 32; }

Value* with_hidden(Value* user, size_t operand) {
  hide_operand(user, operand, *user->block()->function().kernel);
  return user;
}

Value* hidden_result(Builder& b, const Value& value) {
  Value* copy = b.emit(value.op, value.type, value.operands(), value.attributes);
  return with_hidden(b.binary_with(Op::Or, copy, 0), 1);
}

// Whether its register may have other bits above it than the compiler thinks.
bool is_computed(const Value& value) {
  if (value.is(Op::Extract) || value.is(Op::Splat)) return is_computed(*value.operand(0));
  return value.block() != nullptr && !value.is(Op::Load);
}

Value* widened(Builder& b, Value* narrow, bool is_signed) {
  if (!is_computed(*narrow)) return b.resize(narrow, i32, is_signed);
  Value* up = with_hidden(b.binary_with(Op::Shl, b.resize(narrow, i32), 32 - narrow->type.bits), 1);
  return b.binary(is_signed ? Op::AShr : Op::LShr, up, up->operand(1));
}

// Only the operations that never look above a narrow integer's bits stay narrow.
Value* in_words(Builder& b, const Value& value) {
  constexpr Op of_signed[] = {Op::SExt, Op::SToF, Op::AShr, Op::SMin,
                              Op::SMax, Op::Abs,  Op::SLt,  Op::SLe};
  constexpr Op of_unsigned[] = {Op::ZExt, Op::UToF, Op::LShr, Op::UMin, Op::UMax,
                                Op::ULt,  Op::ULe,  Op::IEq,  Op::INe};
  const bool is_signed = std::ranges::count(of_signed, value.op) != 0;
  if (!is_signed && std::ranges::count(of_unsigned, value.op) == 0) return nullptr;
  std::vector<Value*> operands;
  for (Value* operand : value.operands()) operands.push_back(widened(b, operand, is_signed));
  if (value.is(Op::SExt) || value.is(Op::ZExt)) return b.resize(operands[0], value.type, is_signed);
  if (!value.type.is_int()) return b.emit(value.op, value.type, operands);
  return b.resize(b.emit(value.op, operands[0]->type, operands), value.type);
}

// A choice between 1 and -0 becomes a comparison's result, whose zero has no sign.
Value* hide_negative_zeros(Value* choice) {
  Value* changed = nullptr;
  for (size_t index = 0; index < choice->operands().size(); ++index)
    if (const Value& operand = *choice->operand(index);
        operand.is(Op::Constant) &&
        std::ranges::count(operand.literals, float_to_bits(-0.0, 32)) != 0)
      changed = with_hidden(choice, index);
  return changed;
}

Value* hide_idiom(Builder& b, Value* value) {
  if ((value->is(Op::Select) || value->is(Op::Phi)) && value->type.element() == f32)
    return hide_negative_zeros(value);
  if (!value->is(Lanewise)) return nullptr;
  if (is_narrow(value->operand(0)->type)) return in_words(b, *value);
  if (!value->type.is_int()) return nullptr;
  const bool is_long = value->type.bits == 64;
  const std::optional<uint64_t> right = value->operands().back()->constant_bits();
  switch (value->op) {
    case Op::Abs: return hidden_result(b, *value);
    case Op::Sub:
      return !right && value->operand(0)->is(Op::Constant) ? hidden_result(b, *value) : nullptr;
    case Op::Mul:
      if (right == truncate_bits(~uint64_t{0}, value->type.bits)) return hidden_result(b, *value);
      return right == uint64_t{1} << (value->type.bits / 2 - 1) ? with_hidden(value, 1) : nullptr;
    case Op::Shl:
      return right == value->type.bits / 2U - 1 && value->operand(0)->is(Op::SExt)
                 ? with_hidden(value, 1)
                 : nullptr;
    case Op::And:  // It loses a carry into the only bit that is kept.
      return is_long && right == 1U ? with_hidden(value, 1) : nullptr;
    default: return nullptr;
  }
}

// Whether a compiler could reduce it to a choice among constants.
bool follows_from_conditions(const Value& value, int depth = 3) {
  if (value.is(Op::Constant) || value.type.is_bool()) return true;
  return depth > 0 && (value.is(Op::Phi) || (value.is(Pure) && !value.operands().empty())) &&
         std::ranges::all_of(value.operands(), [&](const Value* operand) {
           return follows_from_conditions(*operand, depth - 1);
         });
}

// Mesa's values have no types, so it also finds a float's -1 and -0 among integers.
bool is_confusable(const Value& value) {
  if (!value.is(Op::Constant) || value.type.bits < 16 || value.type.is_pointer()) return false;
  return value.type.is_float() || std::ranges::any_of(value.literals, [&](uint64_t bits) {
           return bits == float_to_bits(-1, value.type.bits) ||
                  bits == float_to_bits(-0.0, value.type.bits);
         });
}

Value* hide_zero_sign(Builder& /*b*/, Value* value) {
  const std::span<Value* const> operands = value->operands();
  const auto is_constant = [](const Value* operand) { return operand->is(Op::Constant); };
  switch (value->op) {
    case Op::FLt: return hide_zero_operands(value, 0, *value->block()->function().kernel);
    case Op::SToF:
    case Op::UToF: return follows_from_conditions(*operands[0]) ? with_hidden(value, 0) : nullptr;
    case Op::Select:
    case Op::Phi:
      if (std::ranges::count_if(operands, is_constant) < 2 ||
          std::ranges::none_of(operands,
                               [](const Value* operand) { return is_confusable(*operand); }))
        return nullptr;
      for (size_t index = 0; index < operands.size(); ++index)
        if (is_confusable(*operands[index])) with_hidden(value, index);
      return value;
    default: return nullptr;
  }
}

// Whether a compiler may find it to be an `and` with a constant.
bool may_be_masked(const Value* value) {
  constexpr Op masking[] = {Op::And, Op::ZExt, Op::Shl, Op::LShr, Op::Bitcast};
  return std::ranges::count(masking, value->op) != 0;
}

bool may_merge_bits(const Value& value) {
  if (!value.type.is_int() || is_narrow(value.type)) return false;
  if (value.is(Op::Xor)) return std::ranges::any_of(value.operands(), may_be_masked);
  return (value.is(Op::Or) || value.is(Op::Add)) &&
         std::ranges::all_of(value.operands(), may_be_masked);
}

}  // namespace

bool hide_bit_merges(Function& kernel) {
  return rewrite(kernel, [](Builder& b, Value* value) {
    return may_merge_bits(*value) ? hidden_result(b, *value) : nullptr;
  });
}

bool hide_zero_signs(Function& kernel) { return rewrite(kernel, hide_zero_sign); }

bool hide_faulty_idioms(Function& kernel) { return rewrite(kernel, hide_idiom); }

bool hide_lane_numbers(Function& kernel) {
  return rewrite(kernel, [](Builder& b, Value* value) {
    return value->is(Op::LocalLinearId) || value->is(Op::SubGroupLocalId) ? hidden_result(b, *value)
                                                                          : nullptr;
  });
}

}  // namespace indium::vulkan
