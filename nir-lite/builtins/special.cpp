// The less common functions, for floats and doubles on a target where mad is fused. The polynomials
// are minimax fits of the result's relative error.
#include "nir-lite/builtins/special.hpp"

#include <numbers>

#include "nir-lite/builtins/elementary.hpp"

namespace indium::nir::builtins {
namespace {

using Coefficients = std::initializer_list<double>;

bool is_float(Expr x) { return x.type().bits == 32; }

Expr polynomial_by_type(Expr x, Coefficients for_float, Coefficients for_double) {
  return polynomial(x, is_float(x) ? for_float : for_double);
}

// e^x as 4 * quarter_scale * (1 + rest). The quarter keeps the scale finite for as long as sinh is.
struct Exponential {
  Expr quarter_scale;
  Expr rest;

  Expr half() const { return mad(quarter_scale, rest, quarter_scale) * 2; }
  Expr half_less_a_half() const { return mad(quarter_scale, rest, quarter_scale - 0.25) * 2; }
};

// Below -40 only the difference from 1 is right.
Exponential exponential(Expr x) {
  const FloatFormat format(x.type());
  // Adding this rounds to an integer, and leaves the scale's exponent in the low bits.
  const double rounder = 1.5 * two_to(format.fraction_bits) + format.bias - 2;
  // The first part has so few bits that its product with an exponent is exact.
  const double ln2_high = is_float(x) ? 0.693359375 : 0x1.62e42fefa38p-1;
  const double ln2_low = is_float(x) ? std::numbers::ln2 - ln2_high : 0x1.ef35793c7673p-45;
  x = limited(x, -40, is_float(x) ? 89.6 : 710.6);
  const Expr sum = mad(x, std::numbers::log2e, rounder);
  const Expr k = sum - rounder;
  const Expr r = mad(k, -ln2_low, mad(k, -ln2_high, x));
  const Expr tail = polynomial_by_type(
      r, {0.00138643663, 0.00836653449, 0.0416675061, 0.166665435, 0.49999997},
      {2.5061160096824247e-08, 2.7626278150298213e-07, 2.7557384925255607e-06,
       2.480150456683677e-05, 0.00019841269743346056, 0.0013888888932284793, 0.008333333333378894,
       0.041666666666573843, 0.16666666666666605, 0.50000000000000056});
  return {(sum.bits() << format.fraction_bits).as_float(), mad(r * r, tail, r)};
}

// A function that is x + O(x^2) gives x itself here, and so loses no bit of a subnormal.
Expr unless_tiny(Expr x, Expr result) { return select(abs(x) < 0x1p-60, x, result); }

Expr fused_log1p(Expr x) { return is_float(x) ? float_log1p(x) : double_log1p(x); }

// Beyond this the inverse hyperbolic functions are log(2x), and a float's square would soon
// overflow.
constexpr double huge = 0x1p60;

Expr log1p_or_log_of_twice(Expr x, Expr argument) {
  return fused_log1p(select(x > huge, x, argument)) +
         select(x > huge, std::numbers::ln2, x.like(0));
}

// sin(pi * r), for |r| up to 1/2.
Expr small_sine_pi(Expr r) {
  const Expr z = r * r;
  const Expr tail =
      polynomial_by_type(z, {0.0777252167, -0.598333776, 2.5500865, -5.16771078},
                         {7.6890022697764716e-07, -2.1902586968522657e-05, 0.00046629943303610268,
                          -0.0073704304214553627, 0.082145886562729836, -0.59926452931825092,
                          2.550164039877278, -5.1677127800499694});
  const Expr value = limited(mad(r, std::numbers::pi, r * z * tail), -1, 1);
  return select(z == 0.25, r * 2, value);
}

// asin(a) up to 1/2, and beyond that acos(a) / 2.
Expr small_arc(Expr a) {
  const Expr z = select(a > 0.5, mad(a, -0.5, 0.5), a * a);
  const Expr sine = select(a > 0.5, sqrt(z), a);
  return mad(
      sine * z,
      polynomial_by_type(
          z, {0.0422076173, 0.0241543967, 0.0454756357, 0.0749525428, 0.166667536},
          {0.031952971191287871, -0.016285255384261527, 0.019568252879972051, 0.0065129245350255202,
           0.012172801526453957, 0.013884670527552705, 0.017359763966275154, 0.022371753978381047,
           0.030381959313566805, 0.044642856823859406, 0.07500000000342695, 0.16666666666665383}),
      sine);
}

// Exactly, and between -1 and 1.
Expr modulo_two(Expr x) { return mad(rint(x * 0.5), -2, x); }

Expr fused_expm1(Expr x) { return unless_tiny(x, exponential(x).half_less_a_half() * 2); }

Expr fused_sinh(Expr x) {
  const Expr t = exponential(abs(x)).half_less_a_half();
  // The limit also takes the place of infinity over infinity.
  return unless_tiny(x, copysign(mad(min(t / (t + 0.5), 1), 0.5, t), x));
}

Expr fused_cosh(Expr x) {
  const Expr half = exponential(abs(x)).half();
  return half + 0.25 / half;
}

Expr double_tanh(Expr x) {
  const Expr t = exponential(min(20, abs(x)) * 2).half_less_a_half();
  return unless_tiny(x, copysign(t / (t + 1), x));
}

Expr fused_asinh(Expr x) {
  const Expr a = abs(x);
  return copysign(log1p_or_log_of_twice(a, a + a * a / (sqrt(mad(a, a, 1)) + 1)), x);
}

Expr fused_acosh(Expr x) {
  const Expr t = x - 1;
  return select(x < 1, not_a_number, log1p_or_log_of_twice(x, t + sqrt(mad(t, t, t * 2))));
}

Expr fused_atanh(Expr x) {
  const Expr a = abs(x);
  return copysign(fused_log1p(a * 2 / (1 - a)) * 0.5, x);
}

Expr fused_asin(Expr x) {
  const Expr arc = small_arc(abs(x));
  return copysign(select(abs(x) > 0.5, mad(arc, -2, std::numbers::pi / 2), arc), x);
}

Expr fused_acos(Expr x) {
  const Expr arc = small_arc(abs(x));
  const Expr steep = select(x < 0, mad(arc, -2, std::numbers::pi), arc * 2);
  return select(abs(x) > 0.5, steep, std::numbers::pi / 2 - copysign(arc, x));
}

Expr fused_sinpi(Expr x) {
  const Expr turn = modulo_two(x);
  const Expr value = small_sine_pi(min(1 - abs(turn), abs(turn)));
  return copysign(value, select(value == 0, x, turn));
}

Expr fused_cospi(Expr x) { return small_sine_pi(0.5 - abs(modulo_two(x))); }

// The polynomial is log(erfc(a)) / a.
Expr double_erf(Expr x) {
  const Expr a = min(6, abs(x));
  const Expr result =
      exponential(
          a *
          polynomial(a, {-4.7209270360079218e-15, 1.9875354192371088e-13,  -3.7330673868017861e-12,
                         4.0440541790274631e-11,  -2.6471248882524346e-10, 8.6173444234580771e-10,
                         1.717229630897014e-09,   -3.868919143792078e-08,  2.4956385776473203e-07,
                         -1.0013046721152196e-06, 2.6571180753076546e-06,  -3.8400270376353097e-06,
                         -2.5349902980561244e-06, 2.9132011893899861e-05,  -6.4182567393649944e-05,
                         -2.6000362298335218e-05, 0.00059016064730499211,  -0.001696213504392,
                         0.0002091956553703922,   0.019128446925848055,    -0.10277260329831081,
                         -0.63661977236764611,    -1.1283791670955123}))
          .half_less_a_half() *
      -2;
  return select(a < 0x1p-60, x * (2 * std::numbers::inv_sqrtpi), copysign(result, x));
}

// The polynomial is erfc(a) * e^(a^2) * (a + c), in (a - c) / (a + c).
Expr fused_erfc(Expr x) {
  const double c = is_float(x) ? 2 : 4;
  const Expr a = min(is_float(x) ? 10.1 : 27.3, abs(x));
  const Expr inverse = 1 / (a + c);
  const Expr factor =
      inverse *
      polynomial_by_type((a - c) * inverse,
                         {-0.000462281751, -0.000754551787, 0.00298101548, 0.00643732399,
                          -0.0214849319, -0.0364352353, 0.279469967, -0.687160969, 1.02158272},
                         {-7.3730939338992357e-09, 5.8236830533206136e-09,  1.0636695521229663e-07,
                          -8.8545956591208023e-08, -8.2710926049426862e-07, 1.4391054196360254e-06,
                          4.6824448330384101e-06,  -1.8870355550872897e-05, -3.63044134606132e-06,
                          0.00017681642095542749,  -0.00045505389684773098, -0.00028095969802476424,
                          0.0061120558563428108,   -0.026370053227109565,   0.076381514888876276,
                          -0.17401093724825428,    0.33085158787915808,     -0.54085383131295939,
                          0.7732087022652091,      -0.97654872908088464,    1.0959956610004913});
  // What the square loses to rounding would be hundreds of ulps of its exponential.
  const Expr square = a * a;
  const Expr bell = is_float(x) ? float_exp(-square) : double_exp(-square);
  const Expr tail = bell * mad(factor, mad(-a, a, square), factor);
  return select(x == 0, 1, select(x < 0, 2 - tail, tail));
}

}  // namespace

std::optional<Expr> fused_formula(MathFunction function, Expr x, Expr y) {
  using Fn = MathFunction;
  switch (function) {
    case Fn::Acos: return fused_acos(x);
    case Fn::Asin: return fused_asin(x);
    case Fn::Acosh: return fused_acosh(x);
    case Fn::Asinh: return fused_asinh(x);
    case Fn::Atanh: return fused_atanh(x);
    case Fn::Cbrt: return is_float(x) ? float_cbrt(x) : double_cbrt(x);
    case Fn::Cosh: return fused_cosh(x);
    case Fn::CosPi: return fused_cospi(x);
    case Fn::Erf: return is_float(x) ? float_erf(x) : double_erf(x);
    case Fn::Erfc: return fused_erfc(x);
    case Fn::Exp: return double_exp(x);
    case Fn::Exp2: return double_exp2(x);
    case Fn::Exp10: return double_exp10(x);
    case Fn::Expm1: return fused_expm1(x);
    case Fn::Log: return double_log(x);
    case Fn::Log2: return double_log2(x);
    case Fn::Log10: return double_log10(x);
    case Fn::Log1p: return fused_log1p(x);
    case Fn::Pow: return fused_pow(x, y);
    case Fn::Sinh: return fused_sinh(x);
    case Fn::SinPi: return fused_sinpi(x);
    case Fn::Tanh: return is_float(x) ? float_tanh(x) : double_tanh(x);
    default: return std::nullopt;
  }
}

// With a fused mad the rest is exact, if the quotient is a whole number and at most one too large.
Expr short_fmod(Expr x, Expr y) {
  const Expr rest = mad(-trunc(x / y), y, x);
  return select(rest < 0, rest + y, rest);
}

Expr fused_fmod(Expr x, Expr y, const std::function<Expr()>& in_general) {
  const Expr is_usual =
      trunc(abs(x) / abs(y)) < two_to(FloatFormat(x.type()).fraction_bits) && is_finite(y);
  return unless(!is_usual, copysign(short_fmod(abs(x), abs(y)), x), in_general);
}

// Past half of y one subtraction is due, and at one and a half, where the quotient is odd, two.
Expr remainder_by_fmod(Expr x, Expr y, const std::function<Expr(Expr, Expr)>& fmod) {
  const Expr divisor = abs(y);
  const Expr rest = fmod(abs(x), divisor * 2);
  const Expr once = rest - divisor;
  const Expr nearest =
      select(rest * 2 > divisor, select(once * 2 >= divisor, once - divisor, once), rest);
  return select(has_sign_bit(x), -nearest, nearest);
}

}  // namespace indium::nir::builtins
