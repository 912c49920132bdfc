#include "drivers/llvmpipe/compiler/sleef.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nir-lite/builtins/elementary.hpp"
#include "nir-lite/builtins/special.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe {
namespace {

using namespace nir::builtins;
using Fn = nir::MathFunction;

struct Isa {
  const char* name;
  unsigned bits;
  bool fused;
};

Isa isa_of(const Target& target) {
  const bool fused = target.has("avx2") && target.has("fma");
  if (target.has("neon")) return {"advsimd", 128, true};
  if (target.has("avx512f") && target.vector_bits >= 512) return {"avx512f", 512, true};
  if (fused) return target.vector_bits >= 256 ? Isa{"avx2", 256, true} : Isa{"avx2128", 128, true};
  if (target.has("avx") && target.vector_bits >= 256) return {"avx", 256, false};
  return {target.has("sse4.1") ? "sse4" : "sse2", 128, false};
}

const char* name_of(Fn function) {
  constexpr const char* names[] = {
#define MATH(name, text) text,
#include "nir-lite/ir/math.def"
#undef MATH
  };
  return names[static_cast<unsigned>(function)];
}

// SLEEF's error bound in tenths of an ulp: the loosest on offer that OpenCL allows. The u35
// routines for exp2, exp10 and log do better than their name, and keep to its 3 ulps.
const char* accuracy_of(Fn function) {
  switch (function) {
    case Fn::Acos:
    case Fn::Asin:
    case Fn::Atan:
    case Fn::Atan2:
    case Fn::Cos:
    case Fn::Exp2:
    case Fn::Exp10:
    case Fn::Hypot:
    case Fn::Log:
    case Fn::Sin:
    case Fn::Tan:
    case Fn::Tanh: return "u35";
    case Fn::CosPi:
    case Fn::SinPi: return "u05";
    case Fn::Erfc: return "u15";
    case Fn::Fmod: return "";
    default: return "u10";
  }
}

// SLEEF's routines, and what OpenCL asks beyond their ranges.
class Library {
 public:
  Library(nir::Builder& builder, const Isa& isa) : builder_(builder), isa_(isa) {}

  Expr evaluate(const nir::Value& math) {
    const Fn function = math.attributes.math;
    const Expr x(builder_, math.operand(0));
    const Expr y = x.with(math.operands().back());
    if (const auto formula = isa_.fused ? with_fused_mad(function, x, y) : std::nullopt)
      return *formula;
    switch (function) {
      case Fn::Acosh:
      case Fn::Asinh: return inverse_hyperbolic(function, x);
      case Fn::Cosh:
      case Fn::Exp:
      case Fn::Sinh: return exponential(function, x);
      case Fn::CosPi:
      case Fn::SinPi: return sine_of_half_turns(function, x);
      case Fn::Log1p: return log1p(x);
      case Fn::Pow: return pow(x, y);
      case Fn::Tgamma: return tgamma(x);
      case Fn::Fmod: return fmod(x, y);
      case Fn::Remainder:
        return remainder_by_fmod(x, y, [&](Expr a, Expr b) { return fmod(a, b); });
      default: return math.operands().size() == 2 ? call(function, {x, y}) : call(function, {x});
    }
  }

 private:
  // Only the finz_ and cinz_ routines give a lane the same bits whatever the other lanes hold.
  nir::Function* routine(Fn function, nir::Type type, size_t operands) {
    const std::string name = util::concat("Sleef_", isa_.fused ? "finz_" : "cinz_",
                                          name_of(function), type.bits == 32 ? 'f' : 'd',
                                          type.lanes, '_', accuracy_of(function), isa_.name);
    nir::Module& module = builder_.function().module();
    if (nir::Function* known = module.find_function(name)) return known;
    nir::Function* added = module.add_function(name, type);
    added->linkage = nir::Linkage::Import;
    while (added->params().size() < operands) added->add_param(type);
    return added;
  }

  // A register at a time. The last lane fills a short one, so that no stray value takes a slow
  // path.
  Expr call(Fn function, std::initializer_list<Expr> operands) {
    const Expr& model = *operands.begin();
    const unsigned lanes = model.type().lanes;
    const unsigned width = isa_.bits / model.type().bits;
    nir::Function* callee = routine(function, model.type().with_lanes(width), operands.size());
    std::vector<Expr> results;
    for (unsigned first = 0; first < lanes; first += width) {
      std::vector<uint64_t> picked;
      for (unsigned lane = first; lane < first + width; ++lane)
        picked.push_back(std::min(lane, lanes - 1));
      std::vector<nir::Value*> arguments;
      for (const Expr& operand : operands) arguments.push_back(operand.swizzle(picked).value());
      results.push_back(
          model.with(builder_.call(callee, arguments)).slice(0, std::min(width, lanes - first)));
    }
    return compose(results);
  }

  std::optional<Expr> with_fused_mad(Fn function, Expr x, Expr y) {
    switch (function) {
      case Fn::Atan: return angle(x, x.like(1));
      case Fn::Atan2: return angle(x, y);
      case Fn::Cos:
      case Fn::Sin: return sine(function, x);
      default: return fused_formula(function, x, y);
    }
  }

  Expr angle(Expr y, Expr x) {
    return unless(!is_ordinary_point(y, x), ordinary_atan2(y, x), [&] {
      return call(Fn::Atan2, {y, x});
    });
  }

  Expr sine(Fn function, Expr x) {
    const Expr near = x.type().bits == 64   ? near_double_sine(x, function == Fn::Cos)
                      : function == Fn::Sin ? near_sine(x)
                                            : near_cosine(x);
    return unless(abs(x) > near_angle_limit, near, [&] { return call(function, {x}); });
  }

  // SLEEF gives up on large arguments, and lets a zero have either sign.
  Expr sine_of_half_turns(Fn function, Expr x) {
    const Expr value = call(function, {x - trunc(x * 0.5) * 2});
    return select(value == 0, function == Fn::SinPi ? copysign(0, x) : x.like(0), value);
  }

  // SLEEF overflows a little before these should.
  Expr exponential(Fn function, Expr x) {
    const Expr large = (function == Fn::Exp ? x : abs(x)) > FloatFormat(x.type()).bias * 0.68;
    const Expr value = call(function, {select(large, x - copysign(2, x), x)});
    return select(large, value * std::exp(2.0), value);
  }

  // SLEEF squares the argument. For a large one both functions are log(2x).
  Expr inverse_hyperbolic(Fn function, Expr x) {
    const Expr large = abs(x) > 0x1p60;
    const Expr value = call(function, {select(large, copysign(sqrt(abs(x) * 0.5), x), x)});
    return select(large, value * 2, value);
  }

  // SLEEF gives infinity for the largest arguments.
  Expr log1p(Expr x) {
    const Expr large = x > two_to(FloatFormat(x.type()).bias - 8);
    const Expr value = call(Fn::Log1p, {select(large, x * 0x1p-8, x)});
    return select(large, value + 8 * std::numbers::ln2, value);
  }

  // SLEEF overflows a little early.
  Expr pow(Expr x, Expr y) {
    const Expr value = call(Fn::Pow, {x, y});
    return unless(is_inf(value) && abs(y) > 0.5, value, [&] {
      const Expr root = call(Fn::Pow, {abs(x), y * 0.5});
      // A square that overflows by no more than its own error may stand for a finite result.
      const FloatFormat format(x.type());
      const double ulp = two_to(-format.fraction_bits);
      const Expr is_exact = (x.bits() & format.fraction_mask) == 0;
      const Expr fits = !is_exact && root <= two_to((format.bias + 1) / 2) * (1 + ulp);
      const Expr square = root * root;
      return copysign(select(fits, min(square, two_to(format.bias) * (2 - ulp)), square), value);
    });
  }

  // SLEEF underflows on the way to results for large negative arguments.
  Expr tgamma(Expr x) {
    constexpr int steps = 16;
    return unless(x < (x.type().bits == 32 ? -30 : -160), call(Fn::Tgamma, {x}), [&] {
      Expr product = x;
      for (int step = 1; step < steps; ++step) product = product * (x + step);
      return call(Fn::Tgamma, {x + steps}) / product;
    });
  }

  Expr fmod(Expr x, Expr y) {
    return isa_.fused ? fused_fmod(x, y, [&] { return any_fmod(x, y); }) : any_fmod(x, y);
  }

  // SLEEF needs a quotient that does not overflow, so larger ones are first taken by multiples of
  // y.
  Expr any_fmod(Expr x, Expr y) {
    const double step = two_to(FloatFormat(x.type()).bias * 3 / 4);
    const Expr near = unless(abs(x) > abs(y) * step, x, [&] {
      return call(Fn::Fmod, {call(Fn::Fmod, {x, y * step * step}), y * step});
    });
    return call(Fn::Fmod, {near, y});
  }

  nir::Builder& builder_;
  const Isa& isa_;
};

}  // namespace

bool lower_math_to_sleef(nir::Function& function, const Target& target) {
  const Isa isa = isa_of(target);
  return nir::rewrite(function, [&](nir::Builder& builder, nir::Value* value) -> nir::Value* {
    if (!value->is(nir::Op::Math)) return nullptr;
    const std::optional<Expr> formula = inline_math(builder, *value);
    return (formula ? *formula : Library(builder, isa).evaluate(*value)).value();
  });
}

}  // namespace indium::llvmpipe
