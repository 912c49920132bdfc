// Conversions between numbers, pointers and address spaces.
#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

// `plain` is the operation for a conversion that neither saturates nor rounds unusually.
Value* convert_number(Body& body, const Instruction& in, Op plain, Attributes how) {
  Value* value = body.value(in[0]);
  const Type to = body.result_type(in).value;
  const Decorations& decorations = body.source.decorations(in.result);
  const Rounding usual = to.is_int() ? Rounding::Zero : Rounding::NearestEven;
  const bool may_round = value->type.is_float() || to.is_float();
  how.rounding = may_round ? decorations.rounding.value_or(usual) : usual;
  how.saturate |= decorations.saturated && to.is_int();
  if (how.saturate || how.rounding != usual) return body.b.emit(Op::Convert, to, {value}, how);
  return may_round ? body.b.convert(plain, value, to) : body.b.resize(value, to, how.source_signed);
}

Value* is_in(Builder& b, Value* generic, Space space) {
  return b.emit(Op::IsSpace, boolean, {generic}, {.space = space});
}

Value* checked_cast(Builder& b, Value* generic, Type to) {
  Value* fits = is_in(b, generic, to.space);
  return b.select(fits, b.convert(Op::SpaceCast, generic, to), b.constant(to, 0));
}

// A private pointer needs no fence, and gets that of global memory.
Value* memory_semantics(Builder& b, Value* generic) {
  return b.select(is_in(b, generic, Space::Local),
                  b.constant(i32, spv::MemorySemanticsWorkgroupMemoryMask),
                  b.constant(i32, spv::MemorySemanticsCrossWorkgroupMemoryMask));
}

}  // namespace

Value* reinterpret(Builder& b, Value* value, Type to) {
  if (value->type.is_pointer() && to.is_pointer()) return b.convert(Op::SpaceCast, value, to);
  if (value->type.is_pointer()) return b.bitcast(b.convert(Op::PtrToInt, value, i64), to);
  if (to.is_pointer()) return b.convert(Op::IntToPtr, b.bitcast(value, i64), to);
  return b.bitcast(value, to);
}

Value* read_conversion(Body& body, const Instruction& in) {
  Builder& b = body.b;
  const auto operand = [&] { return body.value(in[0]); };
  const auto type = [&] { return body.result_type(in).value; };
  switch (in.opcode) {
    case spv::OpConvertFToU: return convert_number(body, in, Op::FToU, {});
    case spv::OpConvertFToS: return convert_number(body, in, Op::FToS, {.result_signed = true});
    case spv::OpConvertUToF: return convert_number(body, in, Op::UToF, {});
    case spv::OpConvertSToF: return convert_number(body, in, Op::SToF, {.source_signed = true});
    case spv::OpFConvert: return convert_number(body, in, Op::FResize, {});
    case spv::OpUConvert: return convert_number(body, in, Op::ZExt, {});
    case spv::OpSConvert:
      return convert_number(body, in, Op::SExt, {.source_signed = true, .result_signed = true});
    case spv::OpSatConvertSToU:
      return convert_number(body, in, Op::Convert, {.source_signed = true, .saturate = true});
    case spv::OpSatConvertUToS:
      return convert_number(body, in, Op::Convert, {.result_signed = true, .saturate = true});
    case spv::OpConvertPtrToU: return b.resize(b.convert(Op::PtrToInt, operand(), i64), type());
    case spv::OpConvertUToPtr: return b.convert(Op::IntToPtr, b.resize(operand(), i64), type());
    case spv::OpPtrCastToCrossWorkgroupINTEL:
    case spv::OpCrossWorkgroupCastToPtrINTEL:
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr:
    case spv::OpBitcast: return reinterpret(b, operand(), type());
    case spv::OpGenericCastToPtrExplicit: return checked_cast(b, operand(), type());
    case spv::OpGenericPtrMemSemantics: return memory_semantics(b, operand());
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
