#include <numbers>

#include "drivers/intel/compiler/adapt.hpp"
#include "nir-lite/gpu/float_workarounds.hpp"
#include "nir-lite/gpu/formulas.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::intel {
namespace {

using namespace nir;
using builtins::Expr;

// IGC takes a signed and an unsigned conversion of one float for the same instruction.
Value* through_signed(Builder& b, const Value& conversion) {
  const Expr x(b, conversion.operand(0));
  const Type type = conversion.type.element();
  if (type.bits < 32 || x.type().element() == f16) return x.to(i32).to(type).value();
  const double top_bit = builtins::two_to(type.bits - 1);
  const Expr is_large = x >= top_bit;
  const Expr rest = select(is_large, x - top_bit, x).to(type);
  return select(is_large, rest ^ (uint64_t{1} << (type.bits - 1)), rest).value();
}

// IGC's library loses the sign of some zeros, its special angles are an ulp short, and its tgamma
// of a double is far off at both ends.
Value* mend_math(Builder& b, const Value& math) {
  using enum MathFunction;
  const Expr x(b, math.operand(0));
  switch (math.attributes.math) {
    case Asinh:
    case Atan:
    case Expm1:
    case Sin: return select(x == 0, x, copy_of(b, math)).value();
    case SinPi: {
      const Expr sine = copy_of(b, math);
      return select(sine == 0, copysign(0, x), sine).value();
    }
    case Pow: {
      const Expr y(b, math.operand(1)), power = copy_of(b, math);
      const Expr is_odd = trunc(y) == y && trunc(y * 0.5) != y * 0.5;
      return select(is_odd, copysign(power, x), power).value();
    }
    case Tgamma:
      if (math.type.element() != f64) return nullptr;
      return builtins::gamma_formula(x).value();
    case Atan2: {
      constexpr double eighth_turn = std::numbers::pi / 4;
      const Expr y(b, math.operand(1)), angle = copy_of(b, math);
      const Expr is_special = x == 0 || y == 0 || is_inf(x) || is_inf(y);
      const Expr exact = rint(angle * (1 / eighth_turn)) * eighth_turn;
      return copysign(select(is_special, exact, angle), x).value();
    }
    default: return nullptr;
  }
}

// IGC's fabs is a comparison, which keeps the sign of -0 once its operand is seen to be widened.
Value* abs_before_widening(Builder& b, const Value& absolute) {
  const Value& operand = *absolute.operand(0);
  if (!operand.is(Op::FResize) || operand.operand(0)->type.bits > operand.type.bits) return nullptr;
  return abs(Expr(b, operand.operand(0))).to(operand.type).value();
}

// IGC 1.0.17791 drops the rounding from `(float)(half)x`, and takes a float's quotient of two
// halves for their own, which is less exact.
Value* hide_resized(Value* resize, const Function& kernel) {
  if (kernel.kernel) hide_operand(resize, 0, *kernel.kernel);
  return resize;
}

bool undoes_rounding(const Value& resize) {
  const Value& operand = *resize.operand(0);
  return operand.type.element() == f16 &&
         (operand.is(Op::FResize) || operand.is(Op::SToF) || operand.is(Op::UToF));
}

}  // namespace

bool adapt_floats(Function& kernel) {
  return rewrite(kernel, [&](Builder& b, Value* value) -> Value* {
    const bool is_half = value->type.element() == f16;
    switch (value->op) {
      case Op::FAdd:
      case Op::FSub:
      case Op::Fma:
      case Op::Mad:  // IGC drops the addition of a zero, which is what turns -0 into 0.
        return kernel.kernel ? hide_zero_operands(value, value->operands().size() == 3 ? 2 : 0,
                                                  *kernel.kernel)
                             : nullptr;
      case Op::FDiv:
        if (is_half) return hide_resized(in_float(b, *value), kernel);
        return value->attributes.relaxed ? scale_division(b, value) : nullptr;
      case Op::Sqrt: return is_half ? hide_resized(in_float(b, *value), kernel) : nullptr;
      case Op::FResize: return undoes_rounding(*value) ? hide_resized(value, kernel) : nullptr;
      case Op::InverseSqrt:
        return value->type.element() == f64 ? (1 / sqrt(Expr(b, value->operand(0)))).value()
                                            : nullptr;
      case Op::Math: return value->attributes.relaxed ? nullptr : mend_math(b, *value);
      case Op::FAbs: return abs_before_widening(b, *value);
      case Op::Floor:
      case Op::Ceil:  // Of a double, IGC's lose the sign of a zero.
        if (value->type.element() != f64) return nullptr;
        return copysign(copy_of(b, *value), Expr(b, value->operand(0))).value();
      case Op::FToU: return through_signed(b, *value);
      default: return nullptr;
    }
  });
}

}  // namespace indium::intel
