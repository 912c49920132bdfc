#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nir-lite/builtins/elementary.hpp"
#include "nir-lite/builtins/special.hpp"
#include "nir-lite/gpu/formulas.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using namespace builtins;
using Fn = MathFunction;

constexpr std::string_view math_names[] = {
#define MATH(name, text) text,
#include "nir-lite/ir/math.def"
#undef MATH
};

bool is_constant(Expr x) { return x.value()->is(Op::Constant); }

// Constants are left exact, for the optimiser to fold.
Expr relaxed_root(Expr x) { return apply(Op::Sqrt, {x}, {.relaxed = !is_constant(x)}); }

Expr inverse_root(Expr x) { return is_constant(x) ? 1 / sqrt(x) : apply(Op::InverseSqrt, {x}); }

bool has_normal_inverse(const Value& divisor) {
  for (unsigned lane = 0; lane < divisor.type.lanes; ++lane)
    if (const double size = std::abs(bits_to_float(divisor.lane_bits(lane), f32.bits));
        !(size >= 0x1p-126 && size <= 0x1p126))
      return false;
  return true;
}

Expr relaxed_quotient(Expr x, Expr y) {
  if (is_constant(x) && is_constant(y)) return x / y;
  if (is_constant(y) && has_normal_inverse(*y.value())) return x * (1 / y);
  const Value& divisor = *y.value();
  if (divisor.is(Op::Sqrt) && x.value()->constant_bits() == float_to_bits(1, f32.bits))
    return inverse_root(y.with(divisor.operand(0)));
  return apply(Op::FDiv, {x, y}, {.relaxed = true});
}

Value* relax_builtin(Builder& b, const Value& call) {
  using namespace OpenCLLIB;
  const Expr x(b, call.operands().front());
  switch (call.attributes.builtin) {
    // clang-format off
    case Sqrt: case Half_sqrt: case Native_sqrt: return relaxed_root(x).value();
    case Rsqrt: case Half_rsqrt: case Native_rsqrt: return inverse_root(x).value();
    case Half_divide: case Native_divide:
      return relaxed_quotient(x, x.with(call.operands().back())).value();
    case Half_recip: case Native_recip: return relaxed_quotient(x.like(1), x).value();
    // clang-format on
    default: return nullptr;
  }
}

Value* relaxed_by_base_two(Fn function, Expr x) {
  using namespace std::numbers;
  const auto math = [](Fn base_two, Expr y) {
    return apply(Op::Math, {y}, {.math = base_two, .relaxed = true});
  };
  switch (function) {
    case Fn::Exp: return math(Fn::Exp2, x * log2e).value();
    case Fn::Exp10: return math(Fn::Exp2, x * (ln10 / ln2)).value();
    case Fn::Log: return (math(Fn::Log2, x) * ln2).value();
    case Fn::Log10: return (math(Fn::Log2, x) * (ln2 / ln10)).value();
    default: return nullptr;
  }
}

// Formulas, and libclc's routines for what is rare.
class Library {
 public:
  Library(Builder& builder, Estimate estimate, Libclc& libclc)
      : builder_(builder), estimate_(estimate), libclc_(libclc) {}

  Expr evaluate(const Value& math) {
    if (const std::optional<Expr> formula = inline_math(builder_, math)) return *formula;
    const Fn function = math.attributes.math;
    const Expr x(builder_, math.operand(0));
    const Expr y = x.with(math.operands().back());
    switch (function) {
      case Fn::Cos:
      case Fn::Sin:
      case Fn::Tan: return trigonometric(function, x);
      case Fn::Fmod: return fmod(x, y);
      case Fn::Remainder: return remainder_by_fmod(x, y, fmod);
      case Fn::Erfc:
      case Fn::Log:
      case Fn::Log2:
      case Fn::Log10:
      case Fn::Pow:
      case Fn::Tanh: return fused(math, [&](Value* step) { estimate_quotient(step); });
      case Fn::Cosh:
      case Fn::Sinh:
      case Fn::Acos:
      case Fn::Asin:
        return fused(math, [](Value* step) { step->attributes.relaxed = step->type == f32; });
      default: break;
    }
    if (const std::optional<Expr> formula = fused_formula(function, x, y)) return *formula;
    return math.operands().size() == 2 ? call(function, {x, y}) : call(function, {x});
  }

 private:
  static Expr fmod(Expr x, Expr y) {
    return fused_fmod(x, y, [&] { return long_fmod(x, y); });
  }

  static char letter(Expr x) { return x.type() == f32 ? 'f' : 'd'; }

  Expr call(Fn function, std::initializer_list<Expr> operands) {
    const std::string_view name = math_names[static_cast<unsigned>(function)];
    std::string mangled = util::concat("_Z", name.size(), name);
    std::vector<Value*> arguments;
    for (const Expr& operand : operands) {
      mangled += letter(operand);
      arguments.push_back(operand.value());
    }
    return {builder_, builder_.call(&libclc_.routine(mangled), arguments)};
  }

  // fused_formula, with `adapt` for the divisions and roots that come before any branch.
  Expr fused(const Value& math, const std::function<void(Value*)>& adapt) {
    const Block* block = math.block();
    const Value* before = math.previous();
    const Expr result = *fused_formula(math.attributes.math, {builder_, math.operand(0)},
                                       {builder_, math.operands().back()});
    std::vector<Value*> steps;
    for (Value* value = before != nullptr ? before->next() : block->first();
         value != nullptr && value != &math; value = value->next())
      if (value->is(Op::FDiv) || value->is(Op::Sqrt)) steps.push_back(value);
    std::ranges::for_each(steps, adapt);
    return result;
  }

  // For a divisor that is finite and normal.
  void estimate_quotient(Value* division) const {
    Builder b(division);
    const Expr inverse = estimated_inverse(estimate_, {b, division->operand(1)});
    division->replace_and_erase((inverse.with(division->operand(0)) * inverse).value());
  }

  // The formula comes before the branch, so that the sine and cosine of one angle share it.
  Expr trigonometric(Fn function, Expr x) {
    const Expr near = function == Fn::Tan   ? near_tangent(estimate_, x)
                      : x.type() == f64     ? near_double_sine(x, function == Fn::Cos)
                      : function == Fn::Sin ? near_sine(x)
                                            : near_cosine(x);
    return branch(
        abs(x) > near_angle_limit, [&] { return call(function, {x}); }, [&] { return near; });
  }

  Builder& builder_;
  Estimate estimate_;
  Libclc& libclc_;
};

}  // namespace

bool relax_division(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (value->operands().empty()) return nullptr;
    if (value->is(Op::Builtin) && value->type.element() == f64 &&
        value->attributes.builtin == OpenCLLIB::Rsqrt)
      return inverse_root({b, value->operand(0)}).value();
    if (value->type.element() != f32) return nullptr;
    if (value->is(Op::Builtin)) return relax_builtin(b, *value);
    if (!value->is(Op::FDiv) || value->attributes.relaxed) return nullptr;
    return relaxed_quotient({b, value->operand(0)}, {b, value->operand(1)}).value();
  });
}

bool split_math(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->type.is_vector() ||
        !(value->is(Op::Math) || value->is(Op::InverseSqrt) || value->attributes.relaxed))
      return nullptr;
    std::vector<Value*> lanes;
    for (unsigned lane = 0; lane < value->type.lanes; ++lane) {
      std::vector<Value*> operands;
      for (Value* operand : value->operands()) operands.push_back(b.extract(operand, lane));
      lanes.push_back(b.emit(value->op, value->type.element(), operands, value->attributes));
    }
    return b.compose(lanes);
  });
}

bool derive_gamma(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Math)) return nullptr;
    if (value->attributes.math == Fn::Lgamma) return lgamma_formula({b, value->operand(0)}).value();
    return value->attributes.math == Fn::Tgamma ? gamma_formula({b, value->operand(0)}).value()
                                                : nullptr;
  });
}

bool derive_from_estimates(Function& function, Estimate estimate) {
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Math)) return nullptr;
    const Attributes& how = value->attributes;
    const Expr x(b, value->operand(0));
    if (Value* rough = how.relaxed && x.type() == f32 ? relaxed_by_base_two(how.math, x) : nullptr)
      return rough;
    const std::optional<Expr> formula =
        estimated_formula(estimate, how.math, x, x.with(value->operands().back()));
    return formula ? formula->value() : nullptr;
  });
}

bool use_special_functions(Function& function, SpecialFunction special) {
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Math) || value->type != f32) return nullptr;
    const std::optional<Expr> result = special(value->attributes, {b, value->operand(0)});
    return result ? result->value() : nullptr;
  });
}

bool lower_math(Function& function, Estimate estimate, Libclc* library) {
  return rewrite(function, [&](Builder& b, Value* value) {
    return value->is(Op::Math) ? Library(b, estimate, *library).evaluate(*value).value() : nullptr;
  });
}

}  // namespace indium::nir
