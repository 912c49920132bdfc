// Conversions with saturation and rounding modes.
#include <algorithm>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

struct IntegerRange {
  IntegerRange(Type type, bool is_signed)
      : value_bits(type.bits - (is_signed ? 1 : 0)),
        high(truncate_bits(~uint64_t{0}, value_bits)),
        low(is_signed ? static_cast<int64_t>(~high) : 0) {}

  int value_bits;
  uint64_t high;
  int64_t low;
};

// A result rounded to nearest, and how it lies to the exact value.
struct Nearest {
  Expr value;
  Expr too_high;
  Expr too_low;
};

// Neighbouring floats have neighbouring bits, from zero up to infinity.
Expr redirect(const Nearest& nearest, Rounding rounding) {
  const Expr bits = nearest.value.bits().as_signed();
  const Expr negative = bits < 0;
  const Expr upward = select(negative, -1, bits.like(1));
  if (rounding == Rounding::Up) return select(nearest.too_low, bits + upward, bits).as_float();
  if (rounding == Rounding::Down) return select(nearest.too_high, bits - upward, bits).as_float();
  return select(select(negative, nearest.too_low, nearest.too_high), bits - 1, bits).as_float();
}

Nearest narrow(Expr x, Type to) {
  const Expr value = x.to(to);
  const Expr back = value.to(x.type());
  return {value, back > x, back < x};
}

Expr float_to_float(Expr x, Type to, Rounding rounding) {
  if (rounding == Rounding::NearestEven || to.bits >= x.type().bits) return x.to(to);
  // Two roundings in one direction are as good as one.
  if (x.type().bits == 64 && to.bits == 16) x = redirect(narrow(x, f32), rounding);
  return redirect(narrow(x, to), rounding);
}

Expr integer_to_float(Expr x, Type to, Rounding rounding) {
  if (to.bits == 16) return float_to_float(integer_to_float(x, f32, rounding), to, rounding);
  const IntegerRange range(x.type(), x.is_signed());
  const Expr value = x.to(to);
  if (rounding == Rounding::NearestEven || range.value_bits <= FloatFormat(to).fraction_bits)
    return value;
  const Expr fits = value < two_to(range.value_bits);
  const Expr back = value.as_signed(x.is_signed()).to(x.type());
  return redirect({value, !fits || back > x, fits && back < x}, rounding);
}

Expr round_to_integer(Expr x, Rounding rounding) {
  switch (rounding) {
    case Rounding::NearestEven: return rint(x);
    case Rounding::Up: return apply(Op::Ceil, {x});
    case Rounding::Down: return floor(x);
    default: return x;  // The conversion itself truncates.
  }
}

Expr float_to_integer(Expr x, Type to, const Attributes& how) {
  const IntegerRange range(to, how.result_signed);
  const Expr whole = round_to_integer(widened(x), how.rounding);
  if (!how.saturate) return whole.as_signed(how.result_signed).to(to);
  // max() turns a NaN into the lower bound.
  const Expr raised = max(how.result_signed ? select(is_nan(whole), 0, whole) : whole, range.low);
  if (to.bits < 32) return min(raised, range.high).to(i32).to(to);
  return select(raised >= two_to(range.value_bits), range.high,
                raised.as_signed(how.result_signed).to(to));
}

Expr integer_to_integer(Expr x, Type to, const Attributes& how) {
  if (how.saturate) {
    const IntegerRange source(x.type(), x.is_signed());
    const IntegerRange result(to, how.result_signed);
    if (result.low > source.low) x = max(x, result.low);
    if (result.high < source.high) x = min(x, result.high);
  }
  return x.to(to);
}

}  // namespace

Expr convert(Expr x, Type to, const Attributes& attributes) {
  if (x.type().is_float())
    return to.is_float() ? float_to_float(x, to, attributes.rounding)
                         : float_to_integer(x, to, attributes);
  x = x.as_signed(attributes.source_signed);
  return to.is_float() ? integer_to_float(x, to, attributes.rounding)
                       : integer_to_integer(x, to, attributes);
}

Expr narrow_to_odd(Expr x) {
  const Nearest nearest = narrow(x, f32);
  const Expr inexact = nearest.too_high || nearest.too_low;
  return (redirect(nearest, Rounding::Zero).bits() | inexact.to(i32)).as_float();
}

}  // namespace indium::nir::builtins
