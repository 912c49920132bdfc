// The polynomials are Taylor series.
#include "nir-lite/gpu/formulas.hpp"

#include <cmath>
#include <numbers>

namespace indium::nir::builtins {
namespace {

using std::numbers::log2e;
using std::numbers::pi;

Expr exp2(Expr x) { return apply(Op::Math, {x}, {.math = MathFunction::Exp2}); }

// x + c[0] x^3 + c[1] x^5 + ...
Expr odd_series(Expr x, const std::vector<double>& coefficients) {
  const Expr square = x * x;
  Expr sum = x.like(coefficients.back());
  for (size_t index = coefficients.size() - 1; index-- > 0;)
    sum = mad(sum, square, coefficients[index]);
  return mad(x * square, sum, x);
}

}  // namespace

// Only a fraction goes to exp2, so that rounding the product costs little.
Expr exp_by_exp2(Expr x) {
  constexpr double rounder = 0x1.8p23 + 127;
  const Expr biased = apply(Op::FMin, {apply(Op::FMax, {x * log2e, -126}), 127}) + rounder;
  const Expr fraction = mad(x, log2e - static_cast<float>(log2e), mad(x, log2e, rounder - biased));
  return exp2(fraction) * (biased.bits() << 23).as_float();
}

Expr tanh_by_exp2(Expr x) {
  const Expr size = abs(x);
  const Expr small = odd_series(
      size, {-1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835, -1382.0 / 155925, 21844.0 / 6081075,
             -929569.0 / 638512875, 6404582.0 / 10854718875, -443861162.0 / 1856156927625});
  const Expr inverse = apply(Op::FDiv, {1, exp2(size * (2 * log2e)) + 1}, {.relaxed = true});
  return copysign(select(size < 0.625, small, mad(inverse, -2, 1)), x);
}

// Stirling's series, reached by recurrence from small arguments and by reflection from negative
// ones.
Expr stirling_gamma(Expr x, const LibraryCall& call) {
  constexpr int steps = 12;
  constexpr double overflows = 200;
  const Expr size = min(overflows, abs(x));
  const Expr is_small = size < steps;
  const Expr z = select(is_small, size + steps, size);
  const Expr lost = select(is_small, size - (z - steps), 0);
  Expr product = size + 1;
  for (int step = 2; step < steps; ++step) product = product * (size + step);
  const Expr series = polynomial(1 / (z * z), {1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                               1.0 / 1260, -1.0 / 360, 1.0 / 12});
  const Expr correction =
      call(MathFunction::Exp, {series / z + lost * (call(MathFunction::Log, {z}) - 0.5 / z)});
  // Gamma of z is root * rest, and neither factor overflows.
  const Expr root = call(MathFunction::Pow, {z, z * 0.5 - 0.25});
  const Expr rest = root * call(MathFunction::Exp, {-z}) * correction * std::sqrt(2 * pi);
  const Expr positive = select(is_small, root * rest / product / x, root * rest);
  const Expr turn = pi / call(MathFunction::SinPi, {x});
  const Expr negative = select(is_small, turn * (product / rest), turn / size / rest) / root;
  const Expr tiny = size < 0x1p-60;
  return select(x < 0 && !tiny, select(floor(x) == x, not_a_number, negative),
                select(tiny, 1 / x, positive));
}

}  // namespace indium::nir::builtins
