// The polynomials are Chebyshev fits. A GPU compares and selects at half the rate at which it
// multiplies, so these formulas spend products to save those.
#include "nir-lite/gpu/estimates.hpp"

#include <cmath>
#include <numbers>

#include "nir-lite/builtins/elementary.hpp"

namespace indium::nir {
namespace {

using namespace builtins;
using namespace std::numbers;
using Fn = MathFunction;
using Coefficients = std::initializer_list<double>;

bool is_float(Expr x) { return x.type() == f32; }

Expr math(Fn function, Expr x, bool relaxed = false) {
  return apply(Op::Math, {x}, {.math = function, .relaxed = relaxed});
}

// These give the limit for a NaN.
Expr at_most(Expr x, Expr limit) { return apply(Op::FMin, {x, limit}); }
Expr at_least(Expr x, Expr limit) { return apply(Op::FMax, {x, limit}); }

// x + x^3 p(x^2)
Expr odd_polynomial(Expr x, Coefficients for_float, Coefficients for_double = {}) {
  const Expr square = x * x;
  return mad(x * square, polynomial(square, is_float(x) ? for_float : for_double), x);
}

// Up to 1.
Expr small_atan(Expr x) {
  return odd_polynomial(
      x,
      {0.00386673891, -0.0200267476, 0.0489143215, -0.0800968172, 0.108657591, -0.142570449,
       0.199986812, -0.333333231},
      {-2.7633793313601145e-05, 0.00029221739308086863, -0.0014627303082646208,
       0.004642163938026353, -0.01059534604369583, 0.01880522404364234, -0.027590832895856107,
       0.03536066107263382, -0.04165211802350559, 0.04705209153071265, -0.05249518584337663,
       0.05879865489802981, -0.06666332509211019, 0.07692275905014771, -0.0909090706749639,
       0.11111111032045885, -0.14285714284072867, 0.1999999999998641, -0.33333333333333315});
}

Expr atan2(Expr y, Expr x) {
  const Expr is_steep = abs(y) > abs(x);
  const Expr low = select(is_steep, abs(x), abs(y)), high = select(is_steep, abs(y), abs(x));
  const Expr quotient = apply(Op::FDiv, {low, high}, {.relaxed = is_float(x)});
  Expr angle = select(low == high, select(high == 0, 0, x.like(pi / 4)), small_atan(quotient));
  angle = select(is_steep, pi / 2 - angle, angle);
  return copysign(select(has_sign_bit(x), pi - angle, angle), y);
}

class Formulas {
 public:
  explicit Formulas(Estimate estimate) : estimate_(estimate) {}

  // base^x, for a float. Only a fraction goes to exp2, so that rounding the product costs little.
  Expr exponential(Expr x, double log2_of_base) const {
    constexpr double rounder = 0x1.8p23 + 127;
    // Both parts are positive, or an infinity would give a NaN.
    const double high = std::floor(log2_of_base * 0x1p22) * 0x1p-22;
    const Expr biased = at_most(at_least(x * high, -126), 127) + rounder;
    const Expr fraction = mad(x, log2_of_base - high, mad(x, high, rounder - biased));
    return estimate_(Estimated::Exp2, fraction) * (biased.bits() << 23).as_float();
  }

  Expr float_tanh(Expr x) const {
    const Expr small =
        odd_polynomial(x, {-0.00609629952, 0.020996894, -0.0538508495, 0.133327693, -0.333333289});
    const Expr large = mad(inverse(estimate_(Estimated::Exp2, abs(x) * (2 * log2e)) + 1), -2, 1);
    return copysign(select(abs(x) < 0.625, small, large), x);
  }

  // One step of Newton's method, from the inverse square of the root.
  Expr float_cbrt(Expr x) const {
    const Expr scale = estimate_(Estimated::Exp2, math(Fn::Log2, abs(x), true) * (-2.0 / 3));
    const Expr rough = x * scale;
    const Expr root = mad(rough * (1.0 / 3), mad(rough * scale, -rough, 1), rough);
    return select(x + x == x, x, root);
  }

  Expr log1p(Expr x) const { return select(x == 0, x, unsigned_log1p(x)); }

  Expr asinh(Expr x) const {
    const Expr a = abs(x);
    return copysign(log1p_or_log_of_twice(a, mad(a * a, inverse(root(mad(a, a, 1)) + 1), a)), x);
  }

  Expr acosh(Expr x) const {
    const Expr t = x - 1;
    return select(x < 1, not_a_number, log1p_or_log_of_twice(x, t + root(mad(t, t, t * 2))));
  }

  Expr atanh(Expr x) const {
    const Expr a = abs(x);
    const Expr edge = select(a == 1, infinity, x.like(not_a_number));
    return copysign(select(a < 1, unsigned_log1p(a * 2 * inverse(1 - a)) * 0.5, edge), x);
  }

  Expr atan(Expr x) const {
    const Expr a = abs(x);
    const Expr angle = small_atan(select(a > 1, inverse(at_most(a, huge)), a));
    return copysign(select(a > 1, pi / 2 - angle, angle), x);
  }

 private:
  // Beyond this a term of 1 is lost, and a float's square would soon overflow.
  static constexpr double huge = 0x1p60;

  Expr inverse(Expr x) const { return estimated_inverse(estimate_, x); }

  // Of zero, or of a finite, normal and positive x.
  Expr root(Expr x) const {
    const Expr rough = estimate_(Estimated::InverseRoot, x + 0x1p-120);
    Expr root = x * rough;
    for (int step = is_float(x) ? 1 : 2; step > 0; --step)
      root = mad(mad(-root, root, x), rough * 0.5, root);
    return root;
  }

  // What the sum loses to rounding is added afterwards.
  Expr unsigned_log1p(Expr x) const {
    const Expr sum = x + 1, logarithm = math(Fn::Log, sum), lost = x - (sum - 1);
    return select(abs(lost) > 0, mad(lost, inverse(sum), logarithm), logarithm);
  }

  Expr log1p_or_log_of_twice(Expr x, Expr argument) const {
    return unsigned_log1p(select(x > huge, x, argument)) + select(x > huge, ln2, x.like(0));
  }

  Estimate estimate_;
};

}  // namespace

Expr estimated_inverse(Estimate estimate, Expr x) {
  const Expr rough = estimate(Estimated::Inverse, x);
  if (is_float(x)) return rough;
  const Expr error = mad(-x, rough, 1);
  return mad(rough, mad(error, error, error), rough);
}

Expr near_tangent(Estimate estimate, Expr x) {
  const double rounder = 1.5 * two_to(FloatFormat(x.type()).fraction_bits);
  const Expr sum = mad(abs(x), 2 * inv_pi, rounder), quarter_turns = sum - rounder;
  const Coefficients float_parts = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
  const Coefficients double_parts = {pi / 2, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  Expr angle = abs(x);
  for (const double part : is_float(x) ? float_parts : double_parts)
    angle = mad(quarter_turns, -part, angle);
  const Expr tangent = odd_polynomial(
      angle, {0.0084200934, 0.00486178738, 0.0232753409, 0.0537525725, 0.133345198, 0.333333229},
      {1.908471592051608e-05, -3.707394814880919e-05, 7.422078155234968e-05, -8.943619396071356e-06,
       0.00012352015284351, 0.0002290048845418389, 0.0005927111554808943, 0.0014553425229523684,
       0.003592188867972611, 0.008863230678174332, 0.02186948876708786, 0.053968253962536364,
       0.13333333333338893, 0.33333333333333326});
  const Expr value =
      select((sum.bits().to(i32) & 1) != 0, -estimated_inverse(estimate, tangent), tangent);
  return (value.bits() ^ (x.bits() & FloatFormat(x.type()).sign_mask)).as_float();
}

std::optional<Expr> estimated_formula(Estimate estimate, Fn function, Expr x, Expr y) {
  const Formulas formulas(estimate);
  switch (function) {
    case Fn::Acosh: return formulas.acosh(x);
    case Fn::Asinh: return formulas.asinh(x);
    case Fn::Atan: return formulas.atan(x);
    case Fn::Atan2: return atan2(x, y);
    case Fn::Atanh: return formulas.atanh(x);
    case Fn::Log1p: return formulas.log1p(x);
    default: break;
  }
  if (!is_float(x)) return std::nullopt;
  switch (function) {
    case Fn::Cbrt: return formulas.float_cbrt(x);
    case Fn::Exp: return formulas.exponential(x, log2e);
    case Fn::Exp10: return formulas.exponential(x, ln10 / ln2);
    case Fn::Tanh: return formulas.float_tanh(x);
    default: return std::nullopt;
  }
}

}  // namespace indium::nir
