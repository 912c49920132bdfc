#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nir-lite/builtins/elementary.hpp"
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

Expr relaxed(Op op, std::initializer_list<Expr> operands) {
  return apply(op, operands, {.relaxed = true});
}

Value* relax_builtin(Builder& b, const Value& call) {
  using namespace OpenCLLIB;
  const Expr x(b, call.operands().front());
  switch (call.attributes.builtin) {
    // clang-format off
    case Sqrt: case Half_sqrt: case Native_sqrt: return relaxed(Op::Sqrt, {x}).value();
    case Rsqrt: case Half_rsqrt: case Native_rsqrt:
      return relaxed(Op::FDiv, {1, relaxed(Op::Sqrt, {x})}).value();
    case Half_divide: case Native_divide:
      return relaxed(Op::FDiv, {x, x.with(call.operands().back())}).value();
    case Half_recip: case Native_recip: return relaxed(Op::FDiv, {1, x}).value();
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

// libclc's routines, and formulas where they are slow or fall short of OpenCL's accuracy.
class Library {
 public:
  Library(Builder& builder, Libclc& libclc) : builder_(builder), libclc_(libclc) {}

  Expr evaluate(const Value& math) {
    if (const std::optional<Expr> formula = inline_math(builder_, math)) return *formula;
    const Fn function = math.attributes.math;
    const Expr x(builder_, math.operand(0));
    const Expr y = x.with(math.operands().back());
    if (x.type() == f32 && function == Fn::Pow) return pow(math);
    if (function == Fn::Sin || function == Fn::Cos) return sine(function, x);
    if (x.type() == f64 && function == Fn::Atan2) return atan2(x, y);
    if (function == Fn::SinPi || function == Fn::CosPi) return sine_of_half_turns(function, x);
    // The library's routines for floats flush subnormals.
    if (function == Fn::Fmod || function == Fn::Remainder)
      return call(function, {x.to(f64), y.to(f64)}).to(x.type());
    // And its erfc of a float is dozens of ulps off near 8.
    if (function == Fn::Erfc) return call(function, {x.to(f64)}).to(x.type());
    if (function == Fn::Lgamma) return lgamma(x);
    if (function == Fn::Tgamma) return tgamma(x.to(f64)).to(x.type());
    if (math.operands().size() == 2) return call(function, {x, y});
    // These routines lose the sign of a zero.
    constexpr Fn through_zero[] = {Fn::Atan, Fn::Erf, Fn::Expm1, Fn::Tan};
    const Expr value = call(function, {x});
    return std::ranges::count(through_zero, function) != 0 ? select(x == 0, x, value) : value;
  }

 private:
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

  // The formula comes before the branch, so that the sine and cosine of one angle share it.
  Expr sine(Fn function, Expr x) {
    const Expr near = x.type() == f64       ? near_double_sine(x, function == Fn::Cos)
                      : function == Fn::Sin ? near_sine(x)
                                            : near_cosine(x);
    return branch(
        abs(x) > near_angle_limit, [&] { return call(function, {x}); }, [&] { return near; });
  }

  Expr atan2(Expr y, Expr x) {
    return branch(
        is_ordinary_point(y, x), [&] { return ordinary_atan2(y, x); },
        [&] {
          return call(Fn::Atan2, {y, x});
        });
  }

  // The formula makes up for the error of its one division, which comes before its branch.
  Expr pow(const Value& math) {
    const Block* block = math.block();
    const Value* before = math.previous();
    const Expr power = fused_pow({builder_, math.operand(0)}, {builder_, math.operand(1)});
    for (Value* value = block->last(); value != before; value = value->previous())
      value->attributes.relaxed = value->is(Op::FDiv);
    return power;
  }

  // The library lets a zero have either sign.
  Expr sine_of_half_turns(Fn function, Expr x) {
    const Expr value = call(function, {x});
    return select(value == 0, function == Fn::SinPi ? copysign(0, x) : x.like(0), value);
  }

  // The library's lgamma only calls the built-in lgamma_r.
  Expr lgamma(Expr x) {
    Function& routine = libclc_.routine(util::concat("_Z8lgamma_r", letter(x), "Pi"));
    Value* sign = builder_.alloca_bytes(i32.size(), i32.size());
    return x.with(builder_.call(&routine, std::array{x.value(), sign}));
  }

  // The library's is exp(lgamma(x)), hundreds of ulps off.
  Expr tgamma(Expr x) {
    return stirling_gamma(x, [&](Fn function, auto operands) { return call(function, operands); });
  }

  Builder& builder_;
  Libclc& libclc_;
};

}  // namespace

bool relax_division(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (value->type.element() != f32 || value->operands().empty()) return nullptr;
    if (value->is(Op::Builtin)) return relax_builtin(b, *value);
    if (!value->is(Op::FDiv)) return nullptr;
    value->attributes.relaxed = true;
    return value;
  });
}

Value* inverted_radicand(const Value& division) {
  const Value& divisor = *division.operand(1);
  const bool is_inverse_root = division.type == f32 && divisor.is(Op::Sqrt) &&
                               division.operand(0)->constant_bits() == float_to_bits(1, f32.bits);
  return is_inverse_root && division.attributes.relaxed && divisor.attributes.relaxed
             ? divisor.operand(0)
             : nullptr;
}

bool split_math(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->type.is_vector() || !(value->is(Op::Math) || value->attributes.relaxed))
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

bool derive_from_exp2(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Math) || value->type != f32) return nullptr;
    const Attributes& how = value->attributes;
    const Expr x(b, value->operand(0));
    if (how.math == Fn::Tanh) return tanh_by_exp2(x).value();
    if (how.relaxed) return relaxed_by_base_two(how.math, x);
    return how.math == Fn::Exp ? exp_by_exp2(x).value() : nullptr;
  });
}

bool use_special_functions(Function& function, SpecialFunction special) {
  return rewrite(function, [&](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Math) || value->type != f32) return nullptr;
    const std::optional<Expr> result = special(value->attributes, {b, value->operand(0)});
    return result ? result->value() : nullptr;
  });
}

bool lower_math(Function& function, Libclc* library) {
  return rewrite(function, [&](Builder& b, Value* value) {
    return value->is(Op::Math) ? Library(b, *library).evaluate(*value).value() : nullptr;
  });
}

}  // namespace indium::nir
