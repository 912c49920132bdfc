// Arithmetic and bit instructions.
#include <spirv/unified1/OpenCL.std.h>

#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

std::optional<Op> binary_op(spv::Op opcode) {
  switch (opcode) {
    case spv::OpIAdd: return Op::Add;
    case spv::OpISub: return Op::Sub;
    case spv::OpIMul: return Op::Mul;
    case spv::OpSDiv: return Op::SDiv;
    case spv::OpUDiv: return Op::UDiv;
    case spv::OpSRem: return Op::SRem;
    case spv::OpUMod: return Op::URem;
    case spv::OpFAdd: return Op::FAdd;
    case spv::OpFSub: return Op::FSub;
    case spv::OpFMul: return Op::FMul;
    case spv::OpFDiv: return Op::FDiv;
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return Op::And;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return Op::Or;
    case spv::OpLogicalNotEqual:
    case spv::OpBitwiseXor: return Op::Xor;
    case spv::OpShiftLeftLogical: return Op::Shl;
    case spv::OpShiftRightLogical: return Op::LShr;
    case spv::OpShiftRightArithmetic: return Op::AShr;
    default: return std::nullopt;
  }
}

Value* binary(Body& body, const Instruction& in, Op op, Value* x, Value* y) {
  if (op == Op::Shl || op == Op::LShr || op == Op::AShr) y = body.b.resize(y, x->type);
  Value* result = body.b.binary(op, x, y);
  if (op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Shl) {
    const Decorations& decorations = body.source.decorations(in.result);
    result->attributes.no_signed_wrap = decorations.no_signed_wrap;
    result->attributes.no_unsigned_wrap = decorations.no_unsigned_wrap;
  }
  return result;
}

Value* float_remainder(Body& body, Value* x, Value* y) {
  Value* operands[] = {x, y};
  return call_builtin(body, OpenCLLIB::Fmod, x->type, operands);
}

// Turns a remainder with the dividend's sign into one with the divisor's.
Value* with_sign_of(Builder& b, Value* remainder, Value* divisor) {
  const bool is_float = remainder->type.is_float();
  Value* zero = b.constant(remainder->type, 0);
  Value* is_negative = b.compare(is_float ? Op::FLt : Op::SLt, remainder, zero);
  Value* differs =
      b.binary(Op::Xor, is_negative, b.compare(is_float ? Op::FLt : Op::SLt, divisor, zero));
  Value* wraps =
      b.binary(Op::And, differs, b.compare(is_float ? Op::FNe : Op::INe, remainder, zero));
  Value* result =
      b.select(wraps, b.binary(is_float ? Op::FAdd : Op::Add, remainder, divisor), remainder);
  return is_float ? b.binary(Op::CopySign, result, divisor) : result;
}

Value* float_dot(Builder& b, Value* x, Value* y) {
  Value* sum = nullptr;
  for (unsigned lane = 0; lane < x->type.lanes; ++lane) {
    Value* left = b.extract(x, lane);
    Value* right = b.extract(y, lane);
    sum = lane == 0 ? b.binary(Op::FMul, left, right)
                    : b.emit(Op::Mad, sum->type, {left, right, sum});
  }
  return sum;
}

// A scalar operand holds four bytes.
Value* dot_factor(Builder& b, Value* operand, unsigned lane, Type to, bool is_signed) {
  Value* part = operand->type.is_vector()
                    ? b.extract(operand, lane)
                    : b.resize(b.binary_with(Op::LShr, operand, uint64_t{8} * lane), i8);
  return b.resize(part, to, is_signed);
}

Value* integer_dot(Body& body, const Instruction& in, bool x_signed, bool y_signed) {
  Builder& b = body.b;
  const Type type = body.result_type(in).value;
  Value* x = body.value(in[0]);
  Value* y = body.value(in[1]);
  Value* sum = b.constant(type, 0);
  for (unsigned lane = 0; lane < (x->type.is_vector() ? x->type.lanes : 4U); ++lane) {
    Value* left = dot_factor(b, x, lane, type, x_signed);
    sum = b.add(sum, b.mul(left, dot_factor(b, y, lane, type, y_signed)));
  }
  if (in.opcode < spv::OpSDotAccSat) return sum;
  return b.binary(x_signed ? Op::SAddSat : Op::UAddSat, sum, body.value(in[2]));
}

// The field that the last two operands, a scalar offset and count, name in each lane of a type.
class BitField {
 public:
  BitField(Body& body, const Instruction& in) : b_(body.b), type_(body.result_type(in).value) {
    offset_ = spread(body.value(in[in.size() - 2]));
    count_ = spread(body.value(in[in.size() - 1]));
    spare_ = b_.sub(b_.constant(type_, type_.bits), count_);
  }

  Value* extract(Value* base, Op shift_down) {
    Value* at_top = b_.binary(Op::Shl, base, b_.sub(spare_, offset_));
    return unless_empty(b_.binary(shift_down, at_top, spare_), b_.constant(type_, 0));
  }
  Value* insert(Value* base, Value* field) {
    Value* ones = b_.binary(Op::LShr, b_.constant(type_, ~uint64_t{0}), spare_);
    Value* mask = b_.binary(Op::Shl, ones, offset_);
    Value* changes = b_.binary(Op::Xor, b_.binary(Op::Shl, field, offset_), base);
    return unless_empty(b_.binary(Op::Xor, base, b_.binary(Op::And, changes, mask)), base);
  }

 private:
  Value* spread(Value* scalar) { return b_.splat(b_.resize(scalar, type_), type_.lanes); }
  // An empty field shifts by the whole width, which has no specified result.
  Value* unless_empty(Value* result, Value* if_empty) {
    return b_.select(b_.compare(Op::IEq, count_, b_.constant(type_, 0)), if_empty, result);
  }

  Builder& b_;
  Type type_;
  Value* offset_;
  Value* count_;
  Value* spare_;
};

// The instructions that return a structure of a low and a high part.
Value* two_part_result(Body& body, const Instruction& in) {
  Builder& b = body.b;
  Value* x = body.value(in[0]);
  Value* y = body.value(in[1]);
  Value* parts[2];
  if (in.opcode == spv::OpIAddCarry) {
    parts[0] = b.add(x, y);
    parts[1] = b.resize(b.compare(Op::ULt, parts[0], x), x->type);
  } else if (in.opcode == spv::OpISubBorrow) {
    parts[0] = b.sub(x, y);
    parts[1] = b.resize(b.compare(Op::ULt, x, y), x->type);
  } else {
    parts[0] = b.mul(x, y);
    parts[1] = b.binary(in.opcode == spv::OpSMulExtended ? Op::SMulHigh : Op::UMulHigh, x, y);
  }
  const TypeInfo& type = body.result_type(in);
  Value* result = body.temporary(type);
  for (const unsigned index : {0, 1}) {
    const TypeInfo::Member member = type.member(index);
    body.store(*member.type, b.ptr_offset(result, member.offset), parts[index]);
  }
  return result;
}

}  // namespace

Value* read_arithmetic(Body& body, const Instruction& in) {
  Builder& b = body.b;
  const auto x = [&] { return body.value(in[0]); };
  const auto y = [&] { return body.value(in[1]); };
  if (const std::optional<Op> op = binary_op(in.opcode)) return binary(body, in, *op, x(), y());
  switch (in.opcode) {
    case spv::OpSNegate: return binary(body, in, Op::Sub, b.constant(x()->type, 0), x());
    case spv::OpFNegate: return b.unary(Op::FNeg, x());
    case spv::OpNot:
    case spv::OpLogicalNot: return b.invert(x());
    case spv::OpLogicalEqual: return b.invert(b.binary(Op::Xor, x(), y()));
    case spv::OpSMod: return with_sign_of(b, b.binary(Op::SRem, x(), y()), y());
    case spv::OpFRem: return float_remainder(body, x(), y());
    case spv::OpFMod: return with_sign_of(b, float_remainder(body, x(), y()), y());
    case spv::OpVectorTimesScalar: return b.binary(Op::FMul, x(), b.splat(y(), x()->type.lanes));
    case spv::OpDot: return float_dot(b, x(), y());
    case spv::OpSDot:
    case spv::OpSDotAccSat: return integer_dot(body, in, true, true);
    case spv::OpUDot:
    case spv::OpUDotAccSat: return integer_dot(body, in, false, false);
    case spv::OpSUDot:
    case spv::OpSUDotAccSat: return integer_dot(body, in, true, false);
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended: return two_part_result(body, in);
    case spv::OpBitFieldInsert: return BitField(body, in).insert(x(), y());
    case spv::OpBitFieldSExtract: return BitField(body, in).extract(x(), Op::AShr);
    case spv::OpBitFieldUExtract: return BitField(body, in).extract(x(), Op::LShr);
    case spv::OpBitReverse: return b.unary(Op::BitReverse, x());
    case spv::OpBitCount: return b.resize(b.unary(Op::Popcount, x()), body.result_type(in).value);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
