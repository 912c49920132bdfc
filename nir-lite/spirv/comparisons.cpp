// Comparisons and classifications of numbers.
#include <cmath>

#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

struct Comparison {
  Op op;
  bool swapped = false;
  bool inverted = false;
};

std::optional<Comparison> comparison_of(spv::Op opcode) {
  switch (opcode) {
    case spv::OpPtrEqual:
    case spv::OpIEqual: return Comparison{Op::IEq};
    case spv::OpPtrNotEqual:
    case spv::OpINotEqual: return Comparison{Op::INe};
    case spv::OpULessThan: return Comparison{Op::ULt};
    case spv::OpSLessThan: return Comparison{Op::SLt};
    case spv::OpULessThanEqual: return Comparison{Op::ULe};
    case spv::OpSLessThanEqual: return Comparison{Op::SLe};
    case spv::OpUGreaterThan: return Comparison{Op::ULt, true};
    case spv::OpSGreaterThan: return Comparison{Op::SLt, true};
    case spv::OpUGreaterThanEqual: return Comparison{Op::ULe, true};
    case spv::OpSGreaterThanEqual: return Comparison{Op::SLe, true};
    case spv::OpFOrdEqual: return Comparison{Op::FEq};
    case spv::OpFUnordNotEqual: return Comparison{Op::FNe};
    case spv::OpFOrdLessThan: return Comparison{Op::FLt};
    case spv::OpFOrdLessThanEqual: return Comparison{Op::FLe};
    case spv::OpFOrdGreaterThan: return Comparison{Op::FLt, true};
    case spv::OpFOrdGreaterThanEqual: return Comparison{Op::FLe, true};
    case spv::OpFUnordGreaterThanEqual: return Comparison{Op::FLt, false, true};
    case spv::OpFUnordGreaterThan: return Comparison{Op::FLe, false, true};
    case spv::OpFUnordLessThanEqual: return Comparison{Op::FLt, true, true};
    case spv::OpFUnordLessThan: return Comparison{Op::FLe, true, true};
    default: return std::nullopt;
  }
}

Value* compare(Builder& b, Comparison how, Value* x, Value* y) {
  Value* result = how.swapped ? b.compare(how.op, y, x) : b.compare(how.op, x, y);
  return how.inverted ? b.invert(result) : result;
}

Value* less_or_greater(Builder& b, Value* x, Value* y) {
  Value* less = b.compare(Op::FLt, x, y);
  return b.binary(Op::Or, less, b.compare(Op::FLt, y, x));
}

Value* unordered(Builder& b, Value* x, Value* y) {
  Value* x_is_nan = b.compare(Op::FNe, x, x);
  return b.binary(Op::Or, x_is_nan, b.compare(Op::FNe, y, y));
}

Value* compare_with_infinity(Builder& b, Op op, Value* x) {
  return b.compare(op, b.unary(Op::FAbs, x), b.real(x->type, HUGE_VAL));
}

Value* is_normal(Builder& b, Value* x) {
  const double least = x->type.bits == 16 ? 0x1p-14 : x->type.bits == 32 ? 0x1p-126 : 0x1p-1022;
  Value* large_enough = b.compare(Op::FLe, b.real(x->type, least), b.unary(Op::FAbs, x));
  return b.binary(Op::And, large_enough, compare_with_infinity(b, Op::FLt, x));
}

Value* has_sign_bit(Builder& b, Value* x) {
  const Type bits = x->type.as_int();
  return b.compare(Op::SLt, b.bitcast(x, bits), b.constant(bits, 0));
}

// The translator gives these a scalar too.
Value* across_lanes(Builder& b, Op op, Value* x) {
  return x->type.is_vector() ? b.emit(op, boolean, {x}) : x;
}

}  // namespace

Value* read_comparison(Body& body, const Instruction& in) {
  Builder& b = body.b;
  const auto x = [&] { return body.value(in[0]); };
  const auto y = [&] { return body.value(in[1]); };
  if (const auto how = comparison_of(in.opcode)) return compare(b, *how, x(), y());
  switch (in.opcode) {
    case spv::OpLessOrGreater:
    case spv::OpFOrdNotEqual: return less_or_greater(b, x(), y());
    case spv::OpFUnordEqual: return b.invert(less_or_greater(b, x(), y()));
    case spv::OpUnordered: return unordered(b, x(), y());
    case spv::OpOrdered: return b.invert(unordered(b, x(), y()));
    case spv::OpIsNan: return b.compare(Op::FNe, x(), x());
    case spv::OpIsInf: return compare_with_infinity(b, Op::FEq, x());
    case spv::OpIsFinite: return compare_with_infinity(b, Op::FLt, x());
    case spv::OpIsNormal: return is_normal(b, x());
    case spv::OpSignBitSet: return has_sign_bit(b, x());
    case spv::OpAny: return across_lanes(b, Op::Any, x());
    case spv::OpAll: return across_lanes(b, Op::All, x());
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
