#include "nir-lite/gpu/float_workarounds.hpp"

#include <algorithm>

#include "nir-lite/gpu/gpu.hpp"

namespace indium::nir {

using builtins::Expr;

Value* scale_division(Builder& b, Value* division) {
  const Expr divisor(b, division->operand(1));
  const Expr size = abs(divisor);
  const Expr scale = select(size > 0x1p96, 0x1p-32, select(size < 0x1p-96, 0x1p32, size.like(1)));
  for (const size_t index : {0, 1})
    division->set_operand(index, (size.with(division->operand(index)) * scale).value());
  return division;
}

Value* hide_zero_operands(Value* operation, size_t first, const abi::KernelInfo& kernel) {
  const auto is_zero = [&](uint64_t lane) {
    return bits_to_float(lane, operation->type.bits) == 0;
  };
  Value* changed = nullptr;
  for (size_t index = first; index < operation->operands().size(); ++index) {
    const Value& operand = *operation->operand(index);
    if (!operand.is(Op::Constant) || std::ranges::none_of(operand.literals, is_zero)) continue;
    hide_operand(operation, index, kernel);
    changed = operation;
  }
  return changed;
}

Value* in_float(Builder& b, const Value& half_operation) {
  std::vector<Value*> operands;
  for (Value* operand : half_operation.operands())
    operands.push_back(b.convert(Op::FResize, operand, f32));
  return b.convert(Op::FResize, b.emit(half_operation.op, operands[0]->type, operands), f16);
}

}  // namespace indium::nir
