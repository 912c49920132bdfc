// The polynomials are minimax fits of the relative error, with coefficients rounded to float.
#include "nir-lite/builtins/elementary.hpp"

#include <numbers>

namespace indium::nir::builtins {
namespace {

// Adding this rounds a small number to an integer, which is then in the low bits of the sum.
constexpr double rounder = 0x1.8p23;

// The k nearest to x * scale, for results of the form 2^k * p.
class BinaryScale {
 public:
  BinaryScale(Expr x, double scale) : sum_(mad(x, scale, rounder + both_biases)) {}

  Expr k() const { return sum_ - (rounder + both_biases); }
  // Two factors reach subnormals and infinity, and round once.
  Expr times(Expr p) const {
    const Expr first = (sum_.bits() >> 1) << 23;
    return p * first.as_float() * ((sum_.bits() << 23) - first).as_float();
  }

 private:
  static constexpr int both_biases = 2 * 127;
  Expr sum_;
};

// Here and in exp10, the first part of the constant has few bits, so its product with k is exact.
Expr exp(Expr x) {
  x = limited(x, -104, 89);
  const BinaryScale scale(x, std::numbers::log2e);
  const Expr k = scale.k();
  const Expr r = mad(k, 0.693359375 - std::numbers::ln2, mad(k, -0.693359375, x));
  return scale.times(
      polynomial(r, {0.00138198235, 0.00836868677, 0.0416682772, 0.166665211, 0.49999994, 1, 1}));
}

// For |r| up to 1/2.
Expr small_exp2(Expr r) {
  return polynomial(
      r, {0.000153293106, 0.00133909704, 0.00961849932, 0.0555035956, 0.240226477, 0.693147182, 1});
}

Expr exp2(Expr x) {
  x = limited(x, -151, 129);
  const BinaryScale scale(x, 1);
  return scale.times(small_exp2(x - scale.k()));
}

constexpr double log10_of_2 = std::numbers::ln2 / std::numbers::ln10;

Expr exp10(Expr x) {
  x = limited(x, -46, 39);
  const BinaryScale scale(x, 1 / log10_of_2);
  const Expr k = scale.k();
  const Expr r = mad(k, 0.301025390625 - log10_of_2, mad(k, -0.301025390625, x));
  return scale.times(
      polynomial(r, {0.206160843, 0.541826427, 1.17129529, 2.03465605, 2.65094876, 2.30258512, 1}));
}

// A positive number as 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2.
struct Binade {
  Expr exponent;
  Expr f;
};

Binade binade_of(Expr x) {
  const Expr subnormal = x < 0x1p-126;
  const Expr bits = select(subnormal, x * 0x1p23, x).bits();
  const Expr shift = (bits - float_to_bits(std::numbers::sqrt2 / 2, 32)) >> 23;
  return {shift.to(f32) - select(subnormal, 23, x.like(0)), (bits - (shift << 23)).as_float() - 1};
}

Expr logarithm(Expr x, Expr (*combine)(Expr exponent, Expr f)) {
  const auto [exponent, f] = binade_of(x);
  return with_special_logarithms(x, combine(exponent, f));
}

// (log(1 + f) - f) / f^2
Expr log_remainder(Expr f) {
  return polynomial(f, {0.0874053761, -0.143098682, 0.149167627, -0.165700302, 0.199621573,
                        -0.250017852, 0.333339483, -0.499999911});
}

Expr log(Expr x) {
  return logarithm(x, [](Expr exponent, Expr f) {
    return mad(exponent, std::numbers::ln2, mad(f * f, log_remainder(f), f));
  });
}

Expr log2(Expr x) {
  return logarithm(x, [](Expr exponent, Expr f) {
    const Expr p = polynomial(f, {0.125804633, -0.206781119, 0.215492114, -0.239016145, 0.287952453,
                                  -0.360700518, 0.48090899, -0.721347392, 1.44269502});
    return mad(f, p, exponent);
  });
}

Expr log10(Expr x) {
  return logarithm(x, [](Expr exponent, Expr f) {
    const Expr p =
        polynomial(f, {-0.0508926436, 0.0638375282, -0.053452976, 0.0598145537, -0.0724352822,
                       0.0869939029, -0.108572334, 0.14476192, -0.217147246, 0.434294492});
    return mad(exponent, 0.301025390625, mad(f, p, exponent * (log10_of_2 - 0.301025390625)));
  });
}

// sin(x + quarter_turns * pi/2), for x that is not negative. The two functions of one angle share
// all but the last steps.
Expr turned_sine(Expr x, int quarter_turns) {
  const Expr sum = mad(x, 2 * std::numbers::inv_pi, rounder);
  const Expr k = sum - rounder;
  // pi/2 as three floats. An angle too large to reduce still gets a result between -1 and 1.
  const Expr rough = mad(k, 0x1.777a5cp-25, mad(k, -0x1.921fb6p0, x));
  const Expr r = limited(mad(k, 0x1.ee59dap-50, rough), -0.8, 0.8);
  const Expr z = r * r;
  const Expr sine = mad(r * z, polynomial(z, {-0.000195074739, 0.00833210442, -0.166666538}), r);
  const Expr cosine = polynomial(z, {2.44294297e-05, -0.00138872943, 0.0416666456, -0.5, 1});
  const Expr quadrant = sum.bits() + quarter_turns;
  const Expr value = select((quadrant << 31) < 0, cosine, sine);
  return (value.bits() ^ ((quadrant << 30) & INT32_MIN)).as_float();
}

// For an ordinary positive x. The logarithm is a series in s = f / (2 + f), kept as the sum of two
// floats because y magnifies its error.
Expr positive_pow(Expr x, Expr y) {
  constexpr double slope = 2 * std::numbers::log2e;
  constexpr double slope_rest = slope - static_cast<float>(slope);
  const auto [exponent, f] = binade_of(x);
  const Expr inverse = 1 / (f + 2);
  const Expr s = f * inverse;
  const Expr s_rest = mad(-s, f, mad(s, -2, f)) * inverse;
  const Expr z = s * s;
  const Expr high = mad(s, slope, exponent);
  const Expr tail = mad(z, polynomial(z, {0.43090573, 0.576756418, 0.961798251}), slope_rest);
  const Expr low = mad(s, tail, mad(s_rest, slope, mad(s, slope, exponent - high)));
  y = limited(y, -0x1p64, 0x1p64);
  const BinaryScale scale(limited(y * (high + low), -153, 130), 1);
  return scale.times(small_exp2(limited(mad(y, low, mad(y, high, -scale.k())), -1, 1)));
}

Expr relaxed_pow(Expr x, Expr y) {
  const Expr magnitude = select(y == 0, 1, exp2(y * log2(abs(x))));
  const Expr odd_sign = (y.to(i32) << 31) & x.bits();
  return (magnitude.bits() | odd_sign).as_float();
}

}  // namespace

Expr near_sine(Expr x) {
  return (turned_sine(abs(x), 0).bits() ^ (x.bits() & INT32_MIN)).as_float();
}

Expr near_cosine(Expr x) { return turned_sine(abs(x), 1); }

// One step of Newton's method makes a rough root exact.
Expr float_cbrt(Expr x) {
  const Expr rough = exp2(log2(abs(x)) * (1.0 / 3));
  const Expr root = mad(abs(x) / (rough * rough) - rough, 1.0 / 3, rough);
  return select(x == 0 || is_inf(x), x, copysign(root, x));
}

Expr float_erf(Expr x) {
  const Expr small = x * polynomial(x * x, {7.87587506e-05, -0.000801686429, 0.00518908742,
                                            -0.026854212, 0.112835947, -0.376126267, 1.12837917});
  const Expr log2_of_erfc =
      polynomial(min(4, abs(x)) - 1, {-1.91479706e-05, 0.000323207677, -0.00261048287, 0.0140410843,
                                      -0.0595996577, -1.21648645, -3.80720509, -2.66841717});
  return select(abs(x) < 1, small, copysign(1 - exp2(log2_of_erfc), x));
}

Expr float_exp(Expr x) { return exp(x); }

Expr float_log1p(Expr x) {
  const Expr sum = x + 1;
  const Expr lost = select(x < 0x1p24, x - (sum - 1), 0) / sum;
  const auto [exponent, f] = binade_of(sum);
  const Expr rest = mad(f * f, log_remainder(f), lost);
  const Expr result = mad(exponent, std::numbers::ln2, f) + rest;
  return select(x == 0, x, with_special_logarithms(sum, result));
}

Expr float_tanh(Expr x) {
  const Expr z = x * x;
  const Expr series =
      polynomial(z, {-0.00609629952, 0.020996894, -0.0538508495, 0.133327693, -0.333333289});
  const Expr large = 1 - 2 / (exp(abs(x) * 2) + 1);
  return copysign(select(abs(x) < 0.625, mad(x * z, series, x), large), x);
}

Expr fused_pow(Expr x, Expr y) {
  const Expr ordinary = (x.type().bits == 32 ? positive_pow : positive_double_pow)(abs(x), y);
  const auto with_special_cases = [&] {
    const Expr extreme = select((x == 0) ^ (y < 0), 0, x.like(infinity));
    const Expr magnitude = select(x == 0 || is_inf(x), extreme, ordinary);
    const Expr is_whole = trunc(y) == y;
    const Expr is_odd = is_whole && trunc(y * 0.5) != y * 0.5;
    const Expr undefined = is_nan(x) || is_nan(y) || (x < 0 && x > -infinity && !is_whole);
    const Expr power =
        select(undefined, not_a_number, select(is_odd, copysign(magnitude, x), magnitude));
    return select(y == 0 || x == 1, 1, power);
  };
  // The logarithm of 1 and the exponential of 0 are exact, so both sides agree on ordinary lanes.
  return branch(any(!(x > 0 && x < infinity) || is_nan(y)), with_special_cases,
                [&] { return ordinary; });
}

std::optional<Expr> inline_math(Builder& builder, const Value& math) {
  if (math.type.element() != f32) return std::nullopt;
  const Expr x(builder, math.operand(0));
  switch (math.attributes.math) {
    case MathFunction::Exp: return exp(x);
    case MathFunction::Exp2: return exp2(x);
    case MathFunction::Exp10: return exp10(x);
    case MathFunction::Log: return log(x);
    case MathFunction::Log2: return log2(x);
    case MathFunction::Log10: return log10(x);
    default: break;
  }
  if (!math.attributes.relaxed) return std::nullopt;
  switch (math.attributes.math) {
    case MathFunction::Sin: return near_sine(x);
    case MathFunction::Cos: return near_cosine(x);
    case MathFunction::Tan: return near_sine(x) / near_cosine(x);
    case MathFunction::Pow: return relaxed_pow(x, x.with(math.operand(1)));
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
