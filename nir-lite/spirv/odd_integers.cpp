// Instructions on integers that are not 8, 16, 32 or 64 bits wide.
#include <spirv/unified1/OpenCL.std.h>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/limbs.hpp"
#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

class OddInstruction {
 public:
  OddInstruction(Body& body, const Instruction& in) : body_(body), in_(in) {}

  bool has_odd_operand() const { return body_.source.type_of(in_[0]).odd_width != 0; }
  bool has_odd_result() const { return body_.result_type(in_).odd_width != 0; }

  Value* arithmetic() {
    const Limbs x = operand(0);
    switch (in_.opcode) {
      case spv::OpSNegate: return result(x.like(0) - x);
      case spv::OpNot: return result(x.bitwise(Op::Xor, x.like(0) - x.like(1)));
      case spv::OpBitCount:
        return result(x.count_ones().resized(width_of(body_.result_type(in_)), false));
      case spv::OpShiftLeftLogical: return result(x.shifted(Op::Shl, operand(1).words()[0]));
      case spv::OpShiftRightLogical: return result(x.shifted(Op::LShr, operand(1).words()[0]));
      case spv::OpShiftRightArithmetic: return result(x.shifted(Op::AShr, operand(1).words()[0]));
      case spv::OpIAdd: return result(x + second());
      case spv::OpISub: return result(x - second());
      case spv::OpIMul: return result(x * second());
      case spv::OpSDiv: return result(divide(Op::SDiv, x, second()));
      case spv::OpUDiv: return result(divide(Op::UDiv, x, second()));
      case spv::OpSRem: return result(divide(Op::SRem, x, second()));
      case spv::OpUMod: return result(divide(Op::URem, x, second()));
      case spv::OpBitwiseAnd: return result(x.bitwise(Op::And, second()));
      case spv::OpBitwiseOr: return result(x.bitwise(Op::Or, second()));
      case spv::OpBitwiseXor: return result(x.bitwise(Op::Xor, second()));
      default: refuse();
    }
  }

  // What the translator makes of LLVM's intrinsics.
  Value* extended() {
    if (body_.source.string(in_[0]) != "OpenCL.std") refuse();
    const Limbs x = operand(2);
    const auto extreme = [&](bool is_signed, bool is_least) {
      const Limbs y = operand(3);
      if (y.width() != x.width()) fail();
      return result(choose(x.is_less(y, is_signed), is_least ? x : y, is_least ? y : x));
    };
    switch (in_[1]) {
      case OpenCLLIB::Clz: return result(x.leading_zeros());
      case OpenCLLIB::Ctz: return result(x.trailing_zeros());
      case OpenCLLIB::Popcount: return result(x.count_ones());
      case OpenCLLIB::SAbs: return result(x.negated_if(x.is_negative()));
      case OpenCLLIB::SMin: return extreme(true, true);
      case OpenCLLIB::SMax: return extreme(true, false);
      case OpenCLLIB::UMin: return extreme(false, true);
      case OpenCLLIB::UMax: return extreme(false, false);
      default: refuse();
    }
  }

  Value* comparison() {
    const Limbs x = operand(0), y = second();
    switch (in_.opcode) {
      case spv::OpIEqual: return x.equals(y).value();
      case spv::OpINotEqual: return (!x.equals(y)).value();
      case spv::OpULessThan: return x.is_less(y, false).value();
      case spv::OpSLessThan: return x.is_less(y, true).value();
      case spv::OpUGreaterThan: return y.is_less(x, false).value();
      case spv::OpSGreaterThan: return y.is_less(x, true).value();
      case spv::OpULessThanEqual: return (!y.is_less(x, false)).value();
      case spv::OpSLessThanEqual: return (!y.is_less(x, true)).value();
      case spv::OpUGreaterThanEqual: return (!x.is_less(y, false)).value();
      default: return (!x.is_less(y, true)).value();
    }
  }

  Value* conversion() {
    const Decorations& decorations = body_.source.decorations(in_.result);
    if (decorations.saturated || decorations.rounding) refuse();
    Builder& b = body_.b;
    const TypeInfo& to = body_.result_type(in_);
    switch (in_.opcode) {
      case spv::OpUConvert:
      case spv::OpSConvert:
        return result(operand(0).resized(width_of(to), in_.opcode == spv::OpSConvert));
      case spv::OpConvertUToF:
      case spv::OpConvertSToF:
        require_one_float(to.value);
        return operand(0).to_float(to.value, in_.opcode == spv::OpConvertSToF);
      case spv::OpConvertFToU:
      case spv::OpConvertFToS:
        require_one_float(body_.value(in_[0])->type);
        return result(Limbs::from_float({b, body_.value(in_[0])}, width_of(to)));
      case spv::OpConvertPtrToU:
        return result({b, b.convert(Op::PtrToInt, body_.value(in_[0]), i64), width_of(to)});
      case spv::OpConvertUToPtr:
        return b.convert(Op::IntToPtr, operand(0).words()[0].value(), to.value);
      default: refuse();
    }
  }

  [[noreturn]] void refuse() const {
    unsupported(named(Kind::Instruction, in_.opcode), " on an integer of an unusual width");
  }

 private:
  unsigned width_of(const TypeInfo& type) const {
    if (type.kind != spv::OpTypeInt) fail();
    return type.odd_width != 0 ? type.odd_width : type.value.bits;
  }
  Limbs operand(size_t index) {
    const unsigned width = width_of(body_.source.type_of(in_[index]));
    return {body_.b, body_.value(in_[index]), width};
  }
  Limbs second() {
    if (width_of(body_.source.type_of(in_[0])) != width_of(body_.source.type_of(in_[1]))) fail();
    return operand(1);
  }
  Value* result(const Limbs& limbs) {
    const TypeInfo& type = body_.result_type(in_);
    if (width_of(type) != limbs.width()) fail();
    return limbs.value(type.value);
  }
  void require_one_float(Type type) const {
    if (!type.is_float() || type.is_vector()) fail();
  }
  [[noreturn]] void fail() const { malformed("ID ", in_.result, " has wrong types"); }

  Body& body_;
  const Instruction& in_;
};

// These treat a value as bits that mean nothing.
bool only_moves(spv::Op opcode) {
  switch (opcode) {
    case spv::OpLoad:
    case spv::OpSelect:
    case spv::OpBitcast:
    case spv::OpCopyObject:
    case spv::OpExpectKHR:
    case spv::OpCompositeExtract: return true;
    default: return false;
  }
}

}  // namespace

Value* read_odd_integer(Body& body, const Instruction& in) {
  if (in.type == 0 || only_moves(in.opcode)) return nullptr;
  OddInstruction odd(body, in);
  const auto is_in = [&](spv::Op first, spv::Op last) {
    return first <= in.opcode && in.opcode <= last;
  };
  if (is_in(spv::OpConvertFToU, spv::OpConvertUToPtr))
    return odd.has_odd_operand() || odd.has_odd_result() ? odd.conversion() : nullptr;
  if (is_in(spv::OpIEqual, spv::OpSLessThanEqual))
    return odd.has_odd_operand() ? odd.comparison() : nullptr;
  if (is_in(spv::OpSNegate, spv::OpSMod) || is_in(spv::OpShiftRightLogical, spv::OpBitCount))
    return odd.has_odd_operand() ? odd.arithmetic() : nullptr;
  if (!odd.has_odd_result()) return nullptr;
  if (in.opcode != spv::OpExtInst) odd.refuse();
  return odd.extended();
}

}  // namespace indium::nir::spirv
