// Half arithmetic for a device that only converts between half and float.
//
// A float has more than twice a half's precision, so for the basic operations rounding to float and
// then to half is as good as rounding once. That leaves fma and narrowing from double.
#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

constexpr int sign_bit = 0x8000;

bool is_half(Type type) { return type.element() == f16; }

Value* in_float(Builder& builder, const Value& instruction) {
  std::vector<Value*> operands;
  for (Value* operand : instruction.operands())
    operands.push_back(widened({builder, operand}).value());
  const bool narrows = is_half(instruction.type);
  const Type type = narrows ? instruction.type.with_element(f32) : instruction.type;
  Value* result = builder.emit(instruction.op, type, operands, instruction.attributes);
  return narrows ? builder.convert(Op::FResize, result, f16) : result;
}

}  // namespace

Value* widen_half(Builder& builder, Value* instruction) {
  if (instruction->operands().empty() ||
      (!is_half(instruction->type) && !is_half(instruction->operand(0)->type)))
    return nullptr;
  const auto operand = [&](size_t index) { return Expr(builder, instruction->operand(index)); };
  const Op op = instruction->op;
  switch (op) {
    case Op::FNeg: return (operand(0).bits() ^ sign_bit).as_float().value();
    case Op::FAbs: return (operand(0).bits() & ~sign_bit).as_float().value();
    case Op::CopySign:
      return ((operand(0).bits() & ~sign_bit) | (operand(1).bits() & sign_bit)).as_float().value();
    case Op::Fma: return wide_fma(operand(0), operand(1), operand(2)).value();
    case Op::FResize:
      if (operand(0).type().bits == 64) return narrow_to_odd(operand(0)).to(f16).value();
      return instruction->type.bits == 64 ? operand(0).to(f32).to(f64).value() : nullptr;
    case Op::FToS:
    case Op::FToU:
    case Op::SToF:
    case Op::UToF: return in_float(builder, *instruction);
    default: break;
  }
  const bool computes = instruction->is(MakesNan) || instruction->is(Compares);
  return computes ? in_float(builder, *instruction) : nullptr;
}

}  // namespace indium::nir::builtins
