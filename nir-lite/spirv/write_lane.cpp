// Arithmetic, comparisons and conversions.
#include "nir-lite/spirv/write_lane.hpp"

#include <spirv/unified1/OpenCL.std.h>

#include <utility>

namespace indium::nir::spirv {
namespace {

namespace cl = OpenCLLIB;
using Fn = MathFunction;

// clang-format off
constexpr std::pair<Op, spv::Op> instructions[] = {
    {Op::Add, spv::OpIAdd}, {Op::Sub, spv::OpISub}, {Op::Mul, spv::OpIMul},
    {Op::SDiv, spv::OpSDiv}, {Op::UDiv, spv::OpUDiv}, {Op::SRem, spv::OpSRem},
    {Op::URem, spv::OpUMod}, {Op::And, spv::OpBitwiseAnd}, {Op::Or, spv::OpBitwiseOr},
    {Op::Xor, spv::OpBitwiseXor}, {Op::Shl, spv::OpShiftLeftLogical},
    {Op::LShr, spv::OpShiftRightLogical}, {Op::AShr, spv::OpShiftRightArithmetic},
    {Op::FAdd, spv::OpFAdd}, {Op::FSub, spv::OpFSub}, {Op::FMul, spv::OpFMul},
    {Op::FDiv, spv::OpFDiv}, {Op::FNeg, spv::OpFNegate},
    {Op::IEq, spv::OpIEqual}, {Op::INe, spv::OpINotEqual}, {Op::SLt, spv::OpSLessThan},
    {Op::SLe, spv::OpSLessThanEqual}, {Op::ULt, spv::OpULessThan},
    {Op::ULe, spv::OpULessThanEqual}, {Op::FEq, spv::OpFOrdEqual},
    {Op::FNe, spv::OpFUnordNotEqual}, {Op::FLt, spv::OpFOrdLessThan},
    {Op::FLe, spv::OpFOrdLessThanEqual},
    {Op::Trunc, spv::OpUConvert}, {Op::ZExt, spv::OpUConvert}, {Op::SExt, spv::OpSConvert},
    {Op::FResize, spv::OpFConvert}, {Op::FToS, spv::OpConvertFToS}, {Op::FToU, spv::OpConvertFToU},
    {Op::SToF, spv::OpConvertSToF}, {Op::UToF, spv::OpConvertUToF},
    {Op::PtrToInt, spv::OpConvertPtrToU}, {Op::IntToPtr, spv::OpConvertUToPtr},
    {Op::Select, spv::OpSelect}, {Op::PtrAdd, spv::OpPtrAccessChain},
};

constexpr std::pair<Op, spv::Op> boolean_instructions[] = {
    {Op::And, spv::OpLogicalAnd}, {Op::Or, spv::OpLogicalOr}, {Op::Xor, spv::OpLogicalNotEqual},
};

constexpr std::pair<Op, cl::Entrypoints> functions[] = {
    {Op::RotateLeft, cl::Rotate}, {Op::SMin, cl::SMin}, {Op::SMax, cl::SMax}, {Op::UMin, cl::UMin},
    {Op::UMax, cl::UMax}, {Op::Abs, cl::SAbs}, {Op::SMulHigh, cl::SMul_hi},
    {Op::UMulHigh, cl::UMul_hi}, {Op::SAddSat, cl::SAdd_sat}, {Op::UAddSat, cl::UAdd_sat},
    {Op::SSubSat, cl::SSub_sat}, {Op::USubSat, cl::USub_sat}, {Op::Clz, cl::Clz},
    {Op::Ctz, cl::Ctz}, {Op::Popcount, cl::Popcount},
    {Op::FAbs, cl::Fabs}, {Op::Fma, cl::Fma}, {Op::Mad, cl::Fma}, {Op::FMin, cl::Fmin},
    {Op::FMax, cl::Fmax}, {Op::Sqrt, cl::Sqrt}, {Op::Floor, cl::Floor}, {Op::Ceil, cl::Ceil},
    {Op::RoundToZero, cl::Trunc}, {Op::RoundToEven, cl::Rint}, {Op::CopySign, cl::Copysign},
    {Op::InverseSqrt, cl::Rsqrt},
};

constexpr std::pair<Op, cl::Entrypoints> relaxed_functions[] = {
    {Op::FDiv, cl::Native_divide}, {Op::Sqrt, cl::Native_sqrt},
};

constexpr std::pair<Fn, cl::Entrypoints> math[] = {
    {Fn::Acos, cl::Acos}, {Fn::Acosh, cl::Acosh}, {Fn::Asin, cl::Asin}, {Fn::Asinh, cl::Asinh},
    {Fn::Atan, cl::Atan}, {Fn::Atan2, cl::Atan2}, {Fn::Atanh, cl::Atanh}, {Fn::Cbrt, cl::Cbrt},
    {Fn::Cos, cl::Cos}, {Fn::Cosh, cl::Cosh}, {Fn::CosPi, cl::Cospi}, {Fn::Erf, cl::Erf},
    {Fn::Erfc, cl::Erfc}, {Fn::Exp, cl::Exp}, {Fn::Exp2, cl::Exp2}, {Fn::Exp10, cl::Exp10},
    {Fn::Expm1, cl::Expm1}, {Fn::Fmod, cl::Fmod}, {Fn::Hypot, cl::Hypot}, {Fn::Lgamma, cl::Lgamma},
    {Fn::Log, cl::Log}, {Fn::Log2, cl::Log2}, {Fn::Log10, cl::Log10}, {Fn::Log1p, cl::Log1p},
    {Fn::Pow, cl::Pow}, {Fn::Remainder, cl::Remainder}, {Fn::Sin, cl::Sin}, {Fn::Sinh, cl::Sinh},
    {Fn::SinPi, cl::Sinpi}, {Fn::Tan, cl::Tan}, {Fn::Tanh, cl::Tanh}, {Fn::Tgamma, cl::Tgamma},
};

constexpr std::pair<Fn, cl::Entrypoints> relaxed_math[] = {
    {Fn::Cos, cl::Native_cos}, {Fn::Exp, cl::Native_exp}, {Fn::Exp2, cl::Native_exp2},
    {Fn::Exp10, cl::Native_exp10}, {Fn::Log, cl::Native_log}, {Fn::Log2, cl::Native_log2},
    {Fn::Log10, cl::Native_log10}, {Fn::Sin, cl::Native_sin}, {Fn::Tan, cl::Native_tan},
};
// clang-format on

std::optional<cl::Entrypoints> library_function(const Value& value) {
  const Attributes& how = value.attributes;
  const bool is_math = value.is(Op::Math);
  const std::optional<cl::Entrypoints> relaxed =
      is_math ? look_up(relaxed_math, how.math) : look_up(relaxed_functions, value.op);
  if (how.relaxed && relaxed && value.type.element() == f32) return relaxed;
  return is_math ? look_up(math, how.math) : look_up(functions, value.op);
}

Id address(Output& out, Id pointer) { return out.emit(spv::OpConvertPtrToU, i64, {pointer}); }

}  // namespace

Id write_lane(Output& out, const Value& value, Words operands) {
  const Type type = value.type.element();
  const Type from = value.operand(0)->type.element();
  if (const auto function = library_function(value))
    return out.library_call(*function, type, std::move(operands));
  // Constant memory is global memory under another name, but SPIR-V has no cast between them.
  if (value.is(Op::SpaceCast))
    return out.emit(spv::OpConvertUToPtr, type, {address(out, operands[0])});
  if (value.is(Op::BitReverse)) {
    out.require(spv::CapabilityBitInstructions, "SPV_KHR_bit_instructions");
    return out.emit(spv::OpBitReverse, type, std::move(operands));
  }
  if (from.is_pointer() && type.is_bool())
    for (Id& operand : operands) operand = address(out, operand);
  if (value.is(Divides))
    operands[1] = out.library_call(cl::UMax, type, {operands[1], out.constant(type, 1)});
  return write_core_lane(out, value, std::move(operands));
}

// SPIR-V leaves a long shift and a division by zero undefined, which lets a consumer spoil other
// results too.
Id write_core_lane(Output& out, const Value& value, Words operands) {
  const Type type = value.type.element();
  if (value.operand(0)->type.is_bool() && (value.is(Op::ZExt) || value.is(Op::SExt))) {
    const Id if_true = out.constant(type, value.is(Op::ZExt) ? 1 : ~uint64_t{0});
    return out.emit(spv::OpSelect, type, {operands[0], if_true, out.constant(type, 0)});
  }
  if (const auto logical = look_up(boolean_instructions, value.op); logical && type.is_bool())
    return out.emit(*logical, type, std::move(operands));

  const std::optional<spv::Op> opcode = look_up(instructions, value.op);
  if (!opcode) cannot_write(value);
  if (value.is(Op::Shl) || value.is(Op::LShr) || value.is(Op::AShr))
    operands[1] =
        out.emit(spv::OpBitwiseAnd, type, {operands[1], out.constant(type, type.bits - 1)});
  return out.emit(*opcode, type, std::move(operands));
}

}  // namespace indium::nir::spirv
