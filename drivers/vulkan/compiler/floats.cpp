// Vulkan promises 2.5 ulps of a quotient, and only for some divisors; about as little of a root;
// and nothing of fma, or of a double beyond a float's precision.
#include <algorithm>
#include <cmath>

#include "drivers/vulkan/compiler/passes.hpp"
#include "drivers/vulkan/compiler/retype.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/gpu/float_workarounds.hpp"
#include "nir-lite/gpu/soft_float.hpp"
#include "nir-lite/gpu/target_calls.hpp"
#include "nir-lite/ir/edit.hpp"
#include "util/text.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;
using namespace builtins;

Expr native(Native function, Expr x) {
  const std::string name =
      util::concat(native_names[static_cast<unsigned>(function)], 'f', unsigned{x.type().bits});
  return x.with(call_intrinsic(x.builder(), name, x.type(), std::array{x.value()}));
}

// `function` of x, or if that is below `limit` of x times 2^`up`, and then scaled by 2^`down`.
Expr with_small_scaled(Expr x, double limit, int up, int down,
                       const std::function<Expr(Expr)>& function) {
  const Expr is_small = x < limit;
  return function(select(is_small, x * two_to(up), x)) * select(is_small, two_to(down), x.like(1));
}

// Even a device that need not keep subnormals may do so, except in these instructions.
template <bool CloseExp2>
std::optional<Expr> special_function(const Attributes& how, Expr x) {
  if (!how.relaxed && !(CloseExp2 && how.math == MathFunction::Exp2)) return std::nullopt;
  switch (how.math) {
    case MathFunction::Exp2:
      return native(Native::Exp2, select(x < -126, x + 64, x)) *
             select(x < -126, 0x1p-64, x.like(1));
    case MathFunction::Log2:
      return native(Native::Log2, select(x < 0x1p-126, x * 0x1p32, x)) -
             select(x < 0x1p-126, 32, x.like(0));
    case MathFunction::Sin: return native(Native::Sin, x);
    case MathFunction::Cos: return native(Native::Cos, x);
    default: return std::nullopt;
  }
}

template <bool CloseExp2>
Expr estimate(Estimated function, Expr x) {
  if (function == Estimated::Inverse) return native(Native::Inverse, x);
  if (function == Estimated::InverseRoot) return native(Native::InverseRoot, x);
  return CloseExp2 ? native(Native::Exp2, x) : apply(Op::Math, {x}, {.math = MathFunction::Exp2});
}

Value* for_each_lane(Builder& b, const Value& value,
                     const std::function<Expr(std::span<const Expr>)>& function) {
  std::vector<Expr> lanes;
  for (unsigned lane = 0; lane < value.type.lanes; ++lane) {
    std::vector<Expr> operands;
    for (Value* operand : value.operands()) operands.push_back(Expr(b, operand)[lane]);
    lanes.push_back(function(operands));
  }
  return compose(lanes).value();
}

// The mads of these two are fused, and the residues that they give are exact.

// For operands whose exponents are moderate. Of the refined quotient and its neighbour, the one
// with the smaller residue is nearer.
Expr refined_quotient(Expr a, Expr b) {
  Expr inverse = native(Native::Inverse, b);
  for (int steps = a.type().bits / 32; steps > 0; --steps)
    inverse = mad(inverse, mad(-b, inverse, 1), inverse);
  const Expr rough = a * inverse, near = mad(mad(-b, rough, a), inverse, rough);
  const Expr residue = mad(-b, near, a);
  const Expr is_too_large = has_sign_bit(residue) ^ has_sign_bit(a);
  const Expr other = (near.bits() + select(is_too_large, -1, near.bits().like(1))).as_float();
  return select(a == 0, rough, select(abs(mad(-b, other, a)) < abs(residue), other, near));
}

// For an x that is not tiny. The signs of two residues tell whether a neighbour is nearer.
Expr refined_root(Expr x) {
  const Expr rough = native(Native::InverseRoot, x);
  Expr root = x * rough;
  for (int steps = x.type() == f64 ? 3 : 1; steps > 0; --steps)
    root = mad(mad(-root, root, x), rough * 0.5, root);
  const Expr below = (root.bits() - 1).as_float(), above = (root.bits() + 1).as_float();
  root = select(mad(-above, root, x) > 0, above, select(mad(-below, root, x) <= 0, below, root));
  return select(x > 0 && x < infinity, root, select(x < 0, not_a_number, x));
}

// RADV 22.3 gets its own conversion wrong. Both words are exact.
Expr float_to_long(Expr x) {
  const Expr size = abs(x), high = apply(Op::RoundToZero, {size * 0x1p-32});
  const auto word = [](Expr part) {
    return part.with(part.builder().convert(Op::FToU, part.value(), i32)).as_unsigned().to(i64);
  };
  const Expr whole = word(high) << 32 | word(size - high * 0x1p32);
  return select(x < 0, -whole, whole);
}

class Expansion {
 public:
  explicit Expansion(const Target& target) : target_(target) {}

  Value* simplify_half(Builder& b, Value* value) const {
    const bool is_native = target_.halves && value->op != Op::FDiv && value->op != Op::Sqrt &&
                           !value->is(Op::FResize) && !is_conversion(*value);
    return is_native ? nullptr : widen_half(b, value);
  }

  Value* divide_or_take_root(Builder& b, Value* value) const {
    if (value->is(Op::FDiv) && value->attributes.relaxed && value->type.element() == f32)
      return scale_division(b, value);
    if (target_.exact_64 && value->type.element() == f64)
      return value->is(Op::InverseSqrt) ? (1 / sqrt(Expr(b, value->operand(0)))).value() : nullptr;
    if (!value->is(Op::FDiv) && !value->is(Op::Sqrt) && !value->is(Op::InverseSqrt)) return nullptr;
    return for_each_lane(b, *value, [&](std::span<const Expr> x) {
      if (value->is(Op::FDiv)) return quotient(x[0], x[1]);
      if (value->is(Op::InverseSqrt)) return inverse_root(x[0]);
      return value->attributes.relaxed && x[0].type() == f32 ? relaxed_root(x[0]) : root(x[0]);
    });
  }

  // Rounding twice is close enough for a formula's mad, and exact where that has to be.
  Value* fuse(Builder& b, const Value& value) const {
    if ((!value.is(Op::Fma) && !value.is(Op::Mad)) || value.type.element() != f32 ||
        target_.fused_fma)
      return nullptr;
    return for_each_lane(b, value, [&](std::span<const Expr> x) {
      if (!target_.doubles) return soft_fma(x[0], x[1], x[2]);
      if (value.is(Op::Fma)) return wide_fma(x[0], x[1], x[2]);
      return (x[0].to(f64) * x[1].to(f64) + x[2].to(f64)).to(f32);
    });
  }

  Value* convert(Builder& b, const Value& value) const {
    if (!is_conversion(value) && !value.is(Op::FResize)) return nullptr;
    const Type from = value.operand(0)->type.element(), to = value.type.element();
    if (!target_.exact_64 && from == i64 && to == f32)
      return for_each_lane(b, value, [&](std::span<const Expr> x) {
        return soft_long_to_float(x[0].as_signed(value.is(Op::SToF)));
      });
    if (!target_.exact_64 && from == f32 && to == i64)
      return for_each_lane(b, value, [](std::span<const Expr> x) { return float_to_long(x[0]); });
    if (target_.halves || (from != f16 && to != f16)) return nullptr;
    return for_each_lane(b, value, [&](std::span<const Expr> x) {
      return to == f16 ? soft_narrow(x[0]).as_float() : soft_widen(x[0].bits());
    });
  }

 private:
  static bool is_conversion(const Value& value) {
    return value.is(Op::SToF) || value.is(Op::UToF) || value.is(Op::FToS) || value.is(Op::FToU);
  }

  Expr quotient(Expr a, Expr b) const {
    if (!target_.fused_fma && !target_.doubles) return soft_quotient(a, b);
    const double limit = a.type() == f64 ? 0x1p500 : 0x1p60;
    const auto is_moderate = [&](Expr x) { return abs(x) > 1 / limit && abs(x) < limit; };
    return branch(
        is_moderate(b) && (is_moderate(a) || a.bits() << 1 == 0),
        [&] { return refined_quotient(a, b); }, [&] { return soft_quotient(a, b); });
  }

  static Expr root(Expr x) {
    return x.type() == f64 ? with_small_scaled(x, 0x1p-767, 256, -128, refined_root)
                           : with_small_scaled(x, 0x1p-64, 96, -48, refined_root);
  }

  static Expr relaxed_root(Expr x) {
    return with_small_scaled(x, 0x1p-126, 32, -16,
                             [](Expr y) { return apply(Op::Sqrt, {y}, {.relaxed = true}); });
  }

  Expr inverse_root(Expr x) const {
    if (x.type() == f64) return quotient(x.like(1), root(x));
    return with_small_scaled(x, 0x1p-126, 32, 16,
                             [](Expr y) { return native(Native::InverseRoot, y); });
  }

  const Target& target_;
};

// AMD's instructions return a NaN for a signalling one. Arithmetic never makes those.
Value* replace_signalling_nans(Builder& b, Value* extremum) {
  for (const size_t index : {0, 1}) {
    const Expr operand(b, extremum->operand(index)), other(b, extremum->operand(1 - index));
    const Value& source = *operand.value();
    const bool is_number = source.constant_bits() &&
                           !std::isnan(bits_to_float(*source.constant_bits(), source.type.bits));
    if (!is_number && !source.is(MakesNan))
      extremum->set_operand(index, select(is_nan(operand), other, operand).value());
  }
  return extremum;
}

// Whether the device's compiler may find that it is the result of a conversion that rounds.
bool may_be_rounded(const Value& value) {
  switch (value.op) {
    case Op::FResize: return value.type.bits < value.operand(0)->type.bits;
    case Op::SToF:
    case Op::UToF: return value.operand(0)->type.bits > FloatFormat(value.type).fraction_bits;
    case Op::Load: return value.operand(0)->type.space == Space::Private;
    case Op::Phi:
    case Op::Select:
    case Op::Insert:
    case Op::Shuffle:
    case Op::Compose: return true;
    case Op::Bitcast:
    case Op::Extract:
    case Op::Splat:
    case Op::FAbs:
    case Op::FNeg: return may_be_rounded(*value.operand(0));
    default: return false;
  }
}

}  // namespace

SpecialFunction special_functions_for(const Target& target) {
  return target.close_exp2 ? special_function<true> : special_function<false>;
}

Estimate estimates_for(const Target& target) {
  return target.close_exp2 ? estimate<true> : estimate<false>;
}

bool split_mads(Function& kernel) {
  return rewrite(kernel, [](Builder& b, Value* mad) -> Value* {
    if (!mad->is(Op::Mad) || mad->type.element() != f32) return nullptr;
    return b.binary(Op::FAdd, b.binary(Op::FMul, mad->operand(0), mad->operand(1)),
                    mad->operand(2));
  });
}

bool guard_tiny_divisors(Function& kernel) {
  return rewrite(kernel, [](Builder& b, Value* value) -> Value* {
    const MathFunction function = value->attributes.math;
    if (!value->is(Op::Math) || value->type.element() != f32 ||
        (function != MathFunction::Fmod && function != MathFunction::Remainder))
      return nullptr;
    return for_each_lane(b, *value, [&](std::span<const Expr> x) {
      return branch(
          abs(x[1]) < 0x1p-100,
          [&] { return soft_remainder(x[0], x[1], function == MathFunction::Remainder); },
          [&] {
            return apply(Op::Math, {x[0], x[1]}, value->attributes);
          });
    });
  });
}

// Each step may leave work for the later ones.
bool expand_floats(Function& kernel, const Target& target) {
  const Expansion expansion(target);
  bool changed = rewrite(kernel, std::bind_front(&Expansion::simplify_half, expansion));
  changed |= rewrite(kernel, std::bind_front(&Expansion::divide_or_take_root, expansion));
  changed |= rewrite(kernel, [&](Builder& b, Value* value) -> Value* {
    if (value->is(Op::CopySign)) {
      const uint64_t sign = FloatFormat(value->type).sign_mask;
      const Expr size(b, value->operand(0)), source(b, value->operand(1));
      return ((size.bits() & ~sign) | (source.bits() & sign)).as_float().value();
    }
    if (value->is(Op::FMin) || value->is(Op::FMax))
      return target.quiet_min ? nullptr : replace_signalling_nans(b, value);
    Value* fused = expansion.fuse(b, *value);
    return fused != nullptr ? fused : expansion.convert(b, *value);
  });
  if (target.halves) return changed;
  return retype_as_integers(kernel, [](Type type) { return type.element() == f16; }) || changed;
}

// lavapipe folds `x + 0`, and older Mesa `x * 0`. Mesa 26 folds `(int)(float)i`, and it and NVIDIA
// fold `(float)(half)x`.
bool hide_foldable_floats(Function& kernel) {
  return rewrite(kernel, [&](Builder&, Value* value) -> Value* {
    switch (value->op) {
      case Op::FAdd:
      case Op::FSub:
      case Op::FMul:
      case Op::Fma:
      case Op::Mad: return hide_zero_operands(value, 0, *kernel.kernel);
      case Op::FResize:
      case Op::FToS:
      case Op::FToU:
        if (!may_be_rounded(*value->operand(0))) return nullptr;
        hide_operand(value, 0, *kernel.kernel);
        return value;
      default: return nullptr;
    }
  });
}

}  // namespace indium::vulkan
