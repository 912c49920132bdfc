// The math functions that take a number apart or put one together.
#include <climits>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;

Expr is_ordinary(Expr x) { return is_finite(x) && x != 0; }

Expr is_subnormal(Expr x) { return abs(x) < two_to(1 - FloatFormat(x.type()).bias); }

// The bits of x, scaled up by 2^fraction_bits if it is subnormal.
Expr normalized_bits(Expr x) {
  return select(is_subnormal(x), x * two_to(FloatFormat(x.type()).fraction_bits), x).bits();
}

// Of magnitude in [0.5, 1); zeros, infinities and NaNs stay.
Expr significand(Expr x) {
  const FloatFormat format(x.type());
  const Expr kept = normalized_bits(x) & (format.sign_mask | format.fraction_mask);
  return select(is_ordinary(x), (kept | x.like(0.5).bits()).as_float(), x);
}

// `exponent` must be that of a normal number.
Expr power_of_two(Expr exponent, Type type) {
  const FloatFormat format(type);
  return ((exponent + format.bias).to(type.as_int()) << format.fraction_bits).as_float();
}

// The first product is exact, so a subnormal result is rounded once.
Expr ldexp(Expr x, Expr n) {
  const int limit = FloatFormat(x.type()).bias * 3 / 2;
  const Expr sum = exponent_of(x).to(i32) + 1 + clamp(n, -4 * limit, 4 * limit);
  const Expr exponent = clamp(sum, -limit, limit);
  const Expr half = exponent >> 1;
  return significand(x) * power_of_two(half, x.type()) * power_of_two(exponent - half, x.type());
}

Expr ilogb(Expr x) {
  return select(x == 0, INT_MIN, select(is_finite(x), exponent_of(x).to(i32), INT_MAX));
}

Expr logb(Expr x) {
  const Expr exponent = exponent_of(x).to(i32).to(x.type());
  return select(x == 0, -infinity, select(is_finite(x), exponent, abs(x)));
}

Expr fract(Expr x, Type type) {
  const double below_one = 1 - two_to(-FloatFormat(type).fraction_bits - 1);
  return select(x == 0 || is_inf(x), copysign(0, x), min(below_one, x - floor(x)));
}

Expr nextafter(Expr x, Expr y) {
  const Expr bits = x.bits();
  const Expr stepped = select((x < y) ^ (x < 0), bits + 1, bits - 1).as_float();
  const Expr moved = select(x == 0, copysign(bits.like(1).as_float(), y), stepped);
  return select(is_nan(x), x, select(is_nan(y) || x == y, y, moved));
}

Expr quiet_nan(Expr code, Type type) {
  const Expr payload = code.as_unsigned().to(type.as_int()) & FloatFormat(type).fraction_mask;
  return (payload | float_to_bits(not_a_number, type.bits)).as_float();
}

}  // namespace

Expr exponent_of(Expr x) {
  const FloatFormat format(x.type());
  const Expr field = (normalized_bits(x) & ~format.sign_mask).as_unsigned() >> format.fraction_bits;
  const Expr exponent = field.as_signed() - format.bias;
  return select(is_subnormal(x), exponent - format.fraction_bits, exponent);
}

Expansion expand_float_parts(const Call& call) {
  switch (call.id()) {
    case Fract: call.store(1, floor(call[0])); return fract(call.wide(0), call.type());
    case Modf: {
      const Expr x = call.wide(0);
      call.store(1, trunc(call[0]));
      return copysign(select(is_inf(x), 0, x - trunc(x)), x);
    }
    case Frexp: {
      const Expr x = call.wide(0);
      call.store(1, select(is_ordinary(x), exponent_of(x).to(i32) + 1, 0));
      return significand(x);
    }
    case Ilogb: return ilogb(call.wide(0));
    case Logb: return logb(call.wide(0));
    case Ldexp: return ldexp(call.wide(0), call[1]);
    case Nan: return quiet_nan(call[0], call.type());
    case Nextafter: return nextafter(call[0], call[1]);
    default: return std::nullopt;
  }
}

}  // namespace indium::nir::builtins
