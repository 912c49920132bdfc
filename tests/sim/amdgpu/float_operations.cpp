// Transcendental functions are correctly rounded, where the hardware's are within one ulp. Those
// on doubles have the hardware's precision, which is that of a float.
#include <cfenv>
#include <cmath>
#include <numbers>

#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/operations.hpp"

namespace indium::sim::amdgpu {
namespace {

template <typename F>
struct Format {
  using Bits =
      std::conditional_t<sizeof(F) == 2, u16, std::conditional_t<sizeof(F) == 4, u32, u64>>;
  static constexpr unsigned fraction_bits = sizeof(F) == 2 ? 10 : sizeof(F) == 4 ? 23 : 52;
  static constexpr Bits quiet = Bits{1} << (fraction_bits - 1);

  static Bits bits(F value) { return std::bit_cast<Bits>(value); }
  static int exponent(F value) {
    return field(bits(value), fraction_bits, width<F> - 1 - fraction_bits);
  }
  static bool is_signalling(F value) { return std::isnan(value) && (bits(value) & quiet) == 0; }
  static F quieted(F value) { return std::bit_cast<F>(static_cast<Bits>(bits(value) | quiet)); }
};

template <typename F>
[[gnu::noinline]] F extreme(F a, F b, bool greatest) {
  for (F value : {a, b})
    if (Format<F>::is_signalling(value)) return Format<F>::quieted(value);
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  const bool a_is_less = a == b ? std::signbit(a) : a < b;
  return a_is_less == greatest ? b : a;
}
template <typename F>
F least(F a, F b) {
  return extreme(a, b, false);
}
template <typename F>
F greatest(F a, F b) {
  return extreme(a, b, true);
}

template <typename F>
F median(F a, F b, F c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return least(least(a, b), c);
  return greatest(least(a, b), least(greatest(a, b), c));
}

// From bit 0: signalling NaN, quiet NaN, then from negative infinity up to positive.
template <typename F>
bool is_of_class(F value, u32 classes) {
  if (std::isnan(value)) return field(classes, Format<F>::is_signalling(value) ? 0 : 1);
  const unsigned rank = std::isinf(value) ? 3 : Format<F>::exponent(value) != 0 ? 2 : value != 0;
  return field(classes, std::signbit(value) ? 5 - rank : 6 + rank);
}

template <typename F>
F fraction(F value) {
  const F result = value - std::floor(value);
  using Bits = typename Format<F>::Bits;
  return result == 1 ? std::bit_cast<F>(static_cast<Bits>(Format<F>::bits(result) - 1)) : result;
}

int exponent_of(double value) {
  return std::isfinite(value) && value != 0 ? std::ilogb(value) + 1 : 0;
}

template <typename F>
F approximate(double value) {
  if (sizeof(F) < 8 || !std::isfinite(value)) return value;
  const int exponent = exponent_of(value);
  return std::ldexp(std::trunc(std::ldexp(value, 24 - exponent)), exponent - 24);
}

// The angle is in revolutions.
double sine(double angle) {
  const double turn = std::remainder(angle, 1);
  return std::sin(2 * std::numbers::pi *
                  (std::fabs(turn) > 0.25 ? std::copysign(0.5, turn) - turn : turn));
}
double cosine(double angle) { return sine(0.25 - std::fabs(std::remainder(angle, 1))); }

// Division is a sequence of these three around a reciprocal. The first scales an operand so that
// no step overflows or meets a denormal, and flags a quotient that the second must scale back.
template <typename F>
constexpr int division_scale = sizeof(F) == 4 ? 64 : 128;

template <typename F>
Flagged<F> scale_for_division(F value, F denominator, F numerator) {
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<F>::quiet_NaN(), false};
  const F larger = std::ldexp(value, division_scale<F>),
          smaller = std::ldexp(value, -division_scale<F>);
  const int top = Format<F>::exponent(numerator), bottom = Format<F>::exponent(denominator);
  const auto is_tiny = [&](long double x) {
    return std::fabs(x / denominator) < std::numeric_limits<F>::min();
  };
  if (top - bottom >= (sizeof(F) == 4 ? 96 : 768))
    return {value == denominator ? larger : value, true};
  if (bottom == 0) return {larger, false};
  if (is_tiny(1) && is_tiny(numerator)) return {value == denominator ? smaller : value, true};
  if (is_tiny(1)) return {smaller, false};
  if (is_tiny(numerator)) return {value == numerator ? larger : value, true};
  return {top <= (sizeof(F) == 4 ? 23 : 53) ? larger : value, false};
}

template <typename F>
F finish_division(F a, F b, F quotient, bool was_scaled) {
  const F sum = std::fma(a, b, quotient);
  if (!was_scaled) return sum;
  if (std::fabs(quotient) >= 2) return std::ldexp(sum, division_scale<F>);
  // The result is denormal and is rounded once, so what the sum lost must break a tie.
  const F lost = std::fma(a, b, quotient - sum);
  const long double nudge = lost == 0 ? 0 : std::copysign(std::ldexp(sum * 1.0L, -60), lost * 1.0L);
  return std::ldexp(sum + nudge, -division_scale<F>);
}

template <typename F>
F fix_division(F quotient, F denominator, F numerator) {
  const bool is_special = !std::isfinite(numerator) || !std::isfinite(denominator) ||
                          numerator == 0 || denominator == 0;
  if (is_special) return numerator / denominator;
  const double sign = std::signbit(numerator) != std::signbit(denominator) ? -1 : 1;
  const int difference = Format<F>::exponent(numerator) - Format<F>::exponent(denominator);
  if (difference < (sizeof(F) == 8 ? -1075 : -150)) return sign * 0;
  // With ordinary operands, only an overflow makes the sequence give a NaN.
  return sign * (std::isnan(quotient) ? HUGE_VAL : std::fabs(quotient));
}

template <typename T>
T to_integer(double value) {
  return std::isnan(value) ? 0 : lanewise::saturated<T>(std::clamp(value, -0x1p40, 0x1p40));
}

u32 pack_toward_zero(float low, float high) {
  const int old = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  const u32 result = Half(low).bits | u32{Half(high).bits} << 16;
  std::fesetround(old);
  return result;
}

// Unfused: the product is rounded, and flushed if it is denormal.
template <typename F>
F multiply_add(F a, F b, F c) {
  const F product = a * b;
  return (Format<F>::exponent(product) == 0 ? F(std::copysign(0.0, product)) : product) + c;
}

float dot_of_halves(u32 a, u32 b, float c) {
  const auto half = [](u32 word, unsigned at) {
    return std::bit_cast<Half>(static_cast<u16>(word >> at));
  };
  return half(a, 0) * half(b, 0) + half(a, 16) * half(b, 16) + c;
}

template <typename F>
const Operation* find_typed(std::string_view name, std::string_view suffix) {
  // The single-precision transcendental unit knows no denormals.
  constexpr Denormals unit = sizeof(F) == 4 ? Denormals::Flushed : Denormals::ByMode;
  using Exponent = std::conditional_t<sizeof(F) == 2, i16, i32>;
  static constexpr Operation table[] = {
      op("add", [](F a, F b) -> F { return a + b; }),
      op("sub", [](F a, F b) -> F { return a - b; }),
      op("mul", [](F a, F b) -> F { return a * b; }),
      op("fma", [](F a, F b, F c) -> F { return std::fma(+a, +b, +c); }),
      op("min", [](F a, F b) { return least(a, b); }),
      op("max", [](F a, F b) { return greatest(a, b); }),
      op("floor", [](F a) -> F { return std::floor(a); }),
      op("ceil", [](F a) -> F { return std::ceil(a); }),
      op("trunc", [](F a) -> F { return std::trunc(a); }),
      op("rndne", [](F a) -> F { return std::nearbyint(a); }),
      op("fract", [](F a) { return fraction(a); }),
      op("ldexp", [](F a, Exponent b) -> F { return std::ldexp(a, b); }),
      op("frexp_mant", [](F a) -> F { return std::ldexp(a, -exponent_of(a)); }),
      op(sizeof(F) == 2 ? "frexp_exp_i16" : "frexp_exp_i32",
         [](F a) -> Exponent { return exponent_of(a); }),
      op(
          "rcp", [](F a) { return approximate<F>(1.0 / a); }, unit),
      op(
          "rsq", [](F a) { return approximate<F>(1 / std::sqrt(double{a})); }, unit),
      op(
          "sqrt", [](F a) { return approximate<F>(std::sqrt(double{a})); }, unit),
      op("div_fixup", [](F q, F d, F n) { return fix_division(q, d, n); }),
      op("cmp", [](F a, F b, u32 relations) { return relates(+a, +b, relations); }),
      op(
          "cmp_class", [](F a, u32 classes) { return is_of_class(a, classes); }, Denormals::Kept),
  };
  if constexpr (sizeof(F) < 8) {
    static constexpr Operation narrow[] = {
        op(
            "mad", [](F a, F b, F c) { return multiply_add(a, b, c); }, Denormals::Flushed),
        op("min3", [](F a, F b, F c) { return least(least(a, b), c); }),
        op("max3", [](F a, F b, F c) { return greatest(greatest(a, b), c); }),
        op("minmax", [](F a, F b, F c) { return greatest(least(a, b), c); }),
        op("maxmin", [](F a, F b, F c) { return least(greatest(a, b), c); }),
        op("med3", [](F a, F b, F c) { return median(a, b, c); }),
        op(
            "exp", [](F a) -> F { return std::exp2(double{a}); }, unit),
        op(
            "log", [](F a) -> F { return std::log2(double{a}); }, unit),
        op("sin", [](F a) -> F { return sine(a); }),
        op("cos", [](F a) -> F { return cosine(a); }),
    };
    if (const Operation* found = find_in(narrow, name, suffix)) return found;
  }
  if constexpr (sizeof(F) > 2) {
    static constexpr Operation wide[] = {
        op("div_scale", [](F a, F d, F n) { return scale_for_division(a, d, n); }),
        op(
            "div_fmas", [](F a, F b, F q, bool scaled) { return finish_division(a, b, q, scaled); },
            Denormals::Kept),
        op("cvt_i32", [](F a) { return to_integer<i32>(a); }),
        op("cvt_u32", [](F a) { return to_integer<u32>(a); }),
    };
    if (const Operation* found = find_in(wide, name, suffix)) return found;
  }
  return find_in(table, name, suffix);
}

constexpr Operation untyped[] = {
    op("cvt_f16_f32", [](float a) -> Half { return a; }),
    op("cvt_f32_f16", [](Half a) -> float { return a; }),
    op("cvt_f32_f64", [](double a) -> float { return a; }),
    op("cvt_f64_f32", [](float a) -> double { return a; }),
    op("cvt_f16_i16", [](i16 a) -> Half { return a; }),
    op("cvt_f16_u16", [](u16 a) -> Half { return a; }),
    op("cvt_f32_i32", [](i32 a) -> float { return a; }),
    op("cvt_f32_u32", [](u32 a) -> float { return a; }),
    op("cvt_f64_i32", [](i32 a) -> double { return a; }),
    op("cvt_f64_u32", [](u32 a) -> double { return a; }),
    op("cvt_i16_f16", [](Half a) { return to_integer<i16>(a); }),
    op("cvt_u16_f16", [](Half a) { return to_integer<u16>(a); }),
    op("cvt_flr_i32_f32", [](float a) { return to_integer<i32>(std::floor(a)); }),
    op("cvt_rpi_i32_f32", [](float a) { return to_integer<i32>(std::floor(a + 0.5)); }),
    op("cvt_f32_ubyte0", [](u32 a) -> float { return field(a, 0, 8); }),
    op("cvt_f32_ubyte1", [](u32 a) -> float { return field(a, 8, 8); }),
    op("cvt_f32_ubyte2", [](u32 a) -> float { return field(a, 16, 8); }),
    op("cvt_f32_ubyte3", [](u32 a) -> float { return field(a, 24, 8); }),
    op("cvt_pkrtz_f16_f32", [](float a, float b) { return pack_toward_zero(a, b); }),
    op("pack_b32_f16", [](Half a, Half b) { return a.bits | u32{b.bits} << 16; }),
    op("mul_legacy_f32", [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }),
    op(
        "dot2_f32_f16", [](u32 a, u32 b, float c) { return dot_of_halves(a, b, c); },
        Denormals::Flushed),
    // Mixed precision with a half result. Their sources are converted as they are read.
    op("fma_mix_f16", [](float a, float b, float c) -> Half { return std::fma(a, b, c); }),
    op("mad_mix_f16", [](float a, float b, float c) -> Half { return multiply_add(a, b, c); }),
};

}  // namespace

const Operation* find_float_operation(std::string_view name) {
  for (const Operation* found : {find_in(untyped, name), find_typed<Half>(name, "_f16"),
                                 find_typed<float>(name, "_f32"), find_typed<double>(name, "_f64")})
    if (found != nullptr) return found;
  return nullptr;
}

}  // namespace indium::sim::amdgpu
