// The polynomials are Chebyshev fits. Exponents move between integers and doubles by additions and
// logical shifts, which are all that AVX2 has for 64 bits.
#include <numbers>

#include "nir-lite/builtins/elementary.hpp"

namespace indium::nir::builtins {
namespace {

using std::numbers::pi;

// Adding this rounds a small number to an integer, which is then in the low bits of the sum.
constexpr double rounder = 0x1.8p52;
// The first part has so few bits that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42fefa38p-1;
constexpr double ln2_low = 0x1.ef35793c7673p-45;

Expr odd_polynomial(Expr x, std::initializer_list<double> from_highest_to_cubic) {
  const Expr square = x * x;
  return mad(x * square, polynomial(square, from_highest_to_cubic), x);
}

// Of x + extra, where `extra` is tiny or null.
Expr exp_of_sum(Expr x, const Expr* extra) {
  constexpr int both_biases = 2 * 1023;
  x = limited(x, -746, 710);
  const Expr sum = mad(x, std::numbers::log2e, rounder + both_biases);
  const Expr k = sum - (rounder + both_biases);
  Expr r = mad(k, -ln2_low, mad(k, -ln2_high, x));
  if (extra != nullptr) r = r + *extra;
  const Expr power =
      polynomial(r, {2.5100517067561994e-08, 2.7620123578889693e-07, 2.7557268151821757e-06,
                     2.4801521222070701e-05, 0.00019841269863288475, 0.0013888888917261281,
                     0.0083333333333299973, 0.041666666666624032, 0.16666666666666669,
                     0.50000000000000011, 1, 1});
  // Two factors reach subnormals and infinity, and round once.
  const Expr first = (sum.bits().as_unsigned() >> 1) << 52;
  return power * first.as_float() * ((sum.bits() << 52) - first).as_float();
}

// A positive number as 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2.
std::pair<Expr, Expr> split_exponent(Expr x) {
  const uint64_t one = float_to_bits(1, 64);
  const Expr subnormal = x < 0x1p-1022;
  const Expr bits = select(subnormal, x * 0x1p52, x).bits().as_unsigned();
  const Expr biased = (bits + (one - float_to_bits(std::numbers::sqrt2 / 2, 64))) >> 52;
  const Expr bias = select(subnormal, 0x1p52 + 1023 + 52, x.like(0x1p52 + 1023));
  return {(biased | float_to_bits(0x1p52, 64)).as_float() - bias,
          (bits + one - (biased << 52)).as_float() - 1};
}

// A number that is kept as the sum of two.
struct Pair {
  Expr high;
  Expr low;

  // `a` must be the larger, or zero.
  static Pair sum(Expr a, Expr b) {
    const Expr high = a + b;
    return {high, (a - high) + b};
  }
  Pair times(const Pair& other) const {
    const Expr product = high * other.high;
    return {product, mad(high, other.low, mad(low, other.high, mad(high, other.high, -product)))};
  }
};

// A series in s = f / (2 + f), good to some 62 bits.
Pair long_log(Expr x) {
  const auto [exponent, f] = split_exponent(x);
  const Expr inverse = 1 / (f + 2);
  const Expr rough = f * inverse;
  const Pair s{rough, mad(-rough, f, mad(rough, -2, f)) * inverse};
  const Pair z = s.times(s);
  const Pair cube = z.times(s);
  const Pair third_order = cube.times({x.like(2.0 / 3), x.like(0x1p-53 / 3)});
  const Expr tail = polynomial(
      z.high, {0.12913609647192867, 0.13285958083899621, 0.15385574776970473, 0.18181808247811529,
               0.22222222271100708, 0.28571428571338509, 0.40000000000000024});
  const Pair series = Pair::sum(s.high * 2, third_order.high);
  const Pair whole = Pair::sum(exponent * ln2_high, series.high);
  const Expr small = mad(exponent, ln2_low, mad(s.low, 2, third_order.low));
  return Pair::sum(whole.high, mad(cube.high * z.high, tail, small + series.low + whole.low));
}

// Of x * (high + low).
Expr exp_of_product(Expr x, double high, double low) {
  x = limited(x, -1100, 1100);
  const Expr product = x * high;
  const Expr rest = mad(x, low, mad(x, high, -product));
  return exp_of_sum(product, &rest);
}

// log(1 + f) - f + extra. 2s is f - s * f, so the division's error touches only this small term.
Expr log_remainder(Expr f, Expr extra) {
  const Expr s = f / (f + 2);
  const Expr z = s * s;
  const Expr series = polynomial(
      z, {0.14616576467144007, 0.1533171134232183, 0.1818288943391754, 0.22222211130557901,
          0.28571428626001449, 0.39999999999899449, 0.66666666666666696});
  return mad(s, mad(z, series, -f), extra);
}

// log(x) + extra, where `extra` is tiny or null.
Expr log_plus(Expr x, const Expr* extra) {
  const auto [exponent, f] = split_exponent(x);
  const Expr small = extra != nullptr ? mad(exponent, ln2_low, *extra) : exponent * ln2_low;
  return with_special_logarithms(x, mad(exponent, ln2_high, f + log_remainder(f, small)));
}

}  // namespace

// The polynomial is the inverse root, so that a step of Newton's method needs no division.
Expr double_cbrt(Expr x) {
  const auto [exponent, f] = split_exponent(abs(x));
  const Expr sum = mad(exponent, 1.0 / 3, rounder + 1023);
  const Expr rest = mad(sum - (rounder + 1023), -3, exponent);
  // Parabolas through 2^rest and 2^(-rest / 3), for the rests -1, 0 and 1.
  constexpr double root = 1.2599210498948732;
  const Expr scaled = (f + 1) * polynomial(rest, {0.25, 0.75, 1});
  const Expr inverse =
      polynomial(rest, {(root + 1 / root) / 2 - 1, (1 / root - root) / 2, 1}) *
      polynomial(
          f, {0.059314680342364014, -0.1010702233819306, 0.099227299337800584,
              -0.099423196910520234, 0.11030468418331568, -0.12484485578063735, 0.14405612445516849,
              -0.17283962151616705, 0.22222193472511997, -0.33333333123694692, 1.0000000005741099});
  const Expr inverse_square = inverse * inverse;
  const Expr rough = scaled * inverse_square;
  const Expr exact = mad(mad(-(rough * rough), rough, scaled), inverse_square * (1.0 / 3), rough);
  return select(x == 0 || !is_finite(x), x, copysign(exact * (sum.bits() << 52).as_float(), x));
}

Expr double_exp(Expr x) { return exp_of_sum(x, nullptr); }

Expr double_log(Expr x) { return log_plus(x, nullptr); }

Expr double_exp2(Expr x) { return exp_of_product(x, std::numbers::ln2, 0x1.abc9e3b39803fp-56); }

Expr double_exp10(Expr x) { return exp_of_product(x, std::numbers::ln10, -0x1.f48ad494ea3e9p-53); }

Expr double_log2(Expr x) {
  using std::numbers::log2e;
  const auto [exponent, f] = split_exponent(x);
  return with_special_logarithms(x, exponent + mad(f, log2e, log_remainder(f, 0) * log2e));
}

// The last sum rounds only once, so a power of ten gives a whole number.
Expr double_log10(Expr x) {
  using std::numbers::log10e;
  const auto [exponent, f] = split_exponent(x);
  const Expr small = mad(log_remainder(f, 0), log10e, exponent * 0x1.9fef311f12b36p-42);
  return with_special_logarithms(x, mad(exponent, 0x1.34413509f6p-2, mad(f, log10e, small)));
}

Expr double_log1p(Expr x) {
  const Expr sum = x + 1;
  const Expr lost = (x - (sum - 1)) / sum;
  return select(x == 0, x, log_plus(sum, &lost));
}

Expr positive_double_pow(Expr x, Expr y) {
  y = limited(y, -0x1p70, 0x1p70);
  const Pair logarithm = long_log(x);
  const Expr product = y * logarithm.high;
  const Expr rest = limited(mad(y, logarithm.low, mad(y, logarithm.high, -product)), -1e-6, 1e-6);
  return exp_of_sum(product, &rest);
}

Expr near_double_sine(Expr x, bool is_cosine) {
  const double phase = is_cosine ? 0.5 : 0;
  const Expr sum = mad(abs(x), std::numbers::inv_pi, phase) + rounder;
  const Expr turns = (sum - rounder) - phase;
  Expr angle = abs(x);
  for (const double part : {pi, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109})
    angle = mad(turns, -part, angle);
  const Expr value = odd_polynomial(
      angle, {2.7313616626237754e-15, -7.6439636283497258e-13, 1.6058977103490543e-10,
              -2.5052107613771346e-08, 2.7557319219137899e-06, -0.00019841269841254879,
              0.0083333333333333159, -0.16666666666666666});
  const Expr sign = (sum.bits() << 63) ^ (x.bits() & (is_cosine ? 0 : INT64_MIN));
  return (value.bits() ^ sign).as_float();
}

Expr is_ordinary_point(Expr y, Expr x) {
  const double limit = x.type().bits == 64 ? 0x1p900 : 0x1p100;
  const Expr size = abs(x) + abs(y);
  return size > 1 / limit && size < limit;
}

// The angle is measured from the nearest axis or diagonal, so its tangent is small.
Expr ordinary_atan2(Expr y, Expr x) {
  const Expr is_steep = abs(y) > abs(x);
  const Expr low = select(is_steep, abs(x), abs(y));
  const Expr high = select(is_steep, abs(y), abs(x));
  const Expr is_diagonal = low > high * (std::numbers::sqrt2 - 1);
  const Expr tangent = select(is_diagonal, low - high, low) / select(is_diagonal, low + high, high);
  Expr angle =
      x.type().bits == 32
          ? odd_polynomial(tangent,
                           {-0.0645184126, 0.107437053, -0.142639532, 0.199995404, -0.333333318})
          : odd_polynomial(tangent,
                           {-0.019176271424548655, 0.039231155535972236, -0.050854323344537766,
                            0.058581455869254832, -0.06664511064506054, 0.076921831636430668,
                            -0.090909045769537053, 0.11111111015227558, -0.14285714284666184,
                            0.19999999999995519, -0.33333333333333331});
  angle = angle + select(is_diagonal, pi / 4, x.like(0));
  angle = select(is_steep, pi / 2 - angle, angle);
  return copysign(select(has_sign_bit(x), pi - angle, angle), y);
}

}  // namespace indium::nir::builtins
