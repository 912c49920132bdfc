#include "nir-lite/gpu/soft_float.hpp"

namespace indium::nir::builtins {
namespace {

Expr leading_zeros(Expr x) { return apply(Op::Clz, {x}); }

Expr magnitude_bits(Expr x) { return x.bits().as_unsigned() & ~FloatFormat(x.type()).sign_mask; }
Expr sign_bit(Expr x) { return x.bits().as_unsigned() & FloatFormat(x.type()).sign_mask; }

// Neither zero, infinite nor a NaN.
Expr is_ordinary(Expr x) {
  return magnitude_bits(x) - 1 < float_to_bits(infinity, x.type().bits) - 1;
}

// The lowest bit is set if any that was shifted out is.
Expr shift_with_sticky_bit(Expr x, Expr distance) {
  distance = min(distance.as_unsigned(), x.type().bits - 1);
  const Expr kept = x >> distance;
  return kept | ((kept << distance) != x).to(x.type());
}

// An ordinary number's magnitude. The significand's leading 1 is just above a float's fraction, and
// the exponent is biased.
struct Parts {
  Expr significand;
  Expr exponent;
};

Parts take_apart(Expr x) {
  const FloatFormat format(x.type());
  const Expr bits = magnitude_bits(x);
  const Expr field = bits >> format.fraction_bits;
  const Expr raw =
      select(field == 0, bits, (bits & format.fraction_mask) | (format.fraction_mask + 1));
  const Expr shift = leading_zeros(raw) - (x.type().bits - 1 - format.fraction_bits);
  return {raw << shift, (max(field, 1) - shift).as_signed()};
}

// The bits of the nearest number of a type. The significand's leading 1 is its second highest bit.
Expr round_to(Type type, Expr significand, Expr exponent) {
  const FloatFormat format(type);
  const int width = significand.type().bits;
  const Expr shift = (width - 2 - format.fraction_bits) + max(1 - exponent, 0);
  const Expr kept = significand >> shift;
  const Expr rest = significand - (kept << shift);
  const Expr rounds_up = rest + (kept & 1) > significand.like(1) << (shift - 1);
  const Expr bits =
      ((max(exponent, 1) - 1) << format.fraction_bits) + kept + rounds_up.to(significand.type());
  return select(exponent > 2 * format.bias, float_to_bits(infinity, type.bits),
                select(shift < width, bits, 0));
}

// Long division, for a quotient from 1 to 2. It has two bits more than the type, and a sticky bit.
Expr divide_significands(Expr dividend, Expr divisor, int fraction_bits) {
  Builder& b = dividend.builder();
  Block* after = b.split();
  Value* resume = after->first();
  Block *before = b.block(), *loop = b.function().add_block();
  b.jump(loop);
  b.move_to_end(loop);
  const Expr rest = dividend.with(b.phi(dividend.type())),
             bits = dividend.with(b.phi(dividend.type()));
  const Expr fits = rest >= divisor;
  const Expr next_rest = select(fits, rest - divisor, rest) << 1;
  const Expr next_bits = bits << 1 | fits.to(bits.type());
  rest.value()->add_incoming(dividend.value(), before);
  rest.value()->add_incoming(next_rest.value(), loop);
  bits.value()->add_incoming(bits.like(0).value(), before);
  bits.value()->add_incoming(next_bits.value(), loop);
  b.branch((next_bits >> (fraction_bits + 2) == 0).value(), loop, after);
  if (resume != nullptr)
    b.move_before(resume);
  else
    b.move_to_end(after);
  return next_bits << (bits.type().bits - 4 - fraction_bits) | (next_rest != 0).to(bits.type());
}

Expr ordinary_quotient(Expr dividend, Expr divisor) {
  const FloatFormat format(dividend.type());
  const Parts a = take_apart(dividend), b = take_apart(divisor);
  const Expr borrow = (a.significand < b.significand).to(a.exponent.type());
  const Expr significand =
      divide_significands(a.significand << borrow, b.significand, format.fraction_bits);
  const Expr exponent = a.exponent - b.exponent + format.bias - borrow;
  return (round_to(dividend.type(), significand, exponent) |
          (sign_bit(dividend) ^ sign_bit(divisor)))
      .as_float();
}

// Both terms have their leading 1 at bit 60, or the product at 61.
Expr ordinary_fma(Expr a, Expr b, Expr c) {
  const Parts x = take_apart(a), y = take_apart(b), z = take_apart(c);
  const Expr product_exponent = x.exponent + y.exponent - FloatFormat(f32).bias;
  const Expr exponent = max(product_exponent, z.exponent);
  const Expr product = shift_with_sticky_bit(x.significand.to(i64) * y.significand.to(i64) << 14,
                                             (exponent - product_exponent).to(i64));
  const Expr addend =
      shift_with_sticky_bit(z.significand.to(i64) << 37, (exponent - z.exponent).to(i64));
  const Expr product_sign = sign_bit(a) ^ sign_bit(b);
  const Expr sum =
      select(product_sign == sign_bit(c), product + addend, product - addend).as_signed();
  const Expr size = abs(sum).as_unsigned(), shift = leading_zeros(size) - 1;
  const Expr bits = round_to(f32, shift_with_sticky_bit(size << shift, size.like(32)).to(i32),
                             exponent + 2 - shift.to(i32).as_signed());
  return select(sum == 0, 0, bits | select(sum < 0, sign_bit(c), product_sign)).as_float();
}

}  // namespace

Expr soft_quotient(Expr dividend, Expr divisor) {
  return branch(
      is_ordinary(dividend) && is_ordinary(divisor),
      [&] { return ordinary_quotient(dividend, divisor); },
      [&] {
        const auto unit = [](Expr x) { return select(is_ordinary(x), copysign(1, x), x); };
        const Expr y = unit(divisor);
        return unit(dividend) *
               select(y == 0, copysign(infinity, y), select(is_inf(y), copysign(0, y), y));
      });
}

Expr soft_fma(Expr a, Expr b, Expr c) {
  const Expr special =
      select(is_ordinary(a) && is_ordinary(b), select(c == 0, a * b, c), a * b + c);
  return select(is_ordinary(a) && is_ordinary(b) && is_ordinary(c), ordinary_fma(a, b, c), special);
}

// It counts in halves of y's last place, and brings down six bits of x at a time.
Expr soft_remainder(Expr x, Expr y, bool nearest) {
  constexpr int step = 6;
  Builder& b = x.builder();
  const Parts top = take_apart(x), bottom = take_apart(y);
  const Expr divisor = bottom.significand << 1, modulus = nearest ? divisor << 1 : divisor;
  const Expr distance = top.exponent - bottom.exponent + 1, bits = max(distance, 0);
  Value* variable = b.alloca_bytes(i32.size(), i32.size());
  const auto rest = [&] { return divisor.with(b.load(i32, variable)); };
  b.store(variable, apply(Op::URem, {top.significand, modulus}).value());
  b.for_range(b.constant(i32, 0), bits.value(), b.constant(i32, step), [&](Value* done) {
    b.store(variable,
            apply(Op::URem, {rest() << min(bits - bits.with(done), step), modulus}).value());
  });
  Expr left = rest().as_signed();
  if (nearest) {
    const Expr whole = divisor.as_signed(), once = left - whole;
    left = select(left * 2 > whole, select(once * 2 >= whole, once - whole, once), left);
  }
  const Expr size = abs(left).as_unsigned(), shift = leading_zeros(size) - 1;
  const Expr magnitude = round_to(f32, size << shift, bottom.exponent + 6 - shift.as_signed());
  const Expr sign = sign_bit(x) ^ (left.as_unsigned() & FloatFormat(f32).sign_mask);
  const Expr result = (select(size == 0, 0, magnitude) | sign).as_float();
  return select(is_ordinary(y) && is_finite(x), select(is_ordinary(x) && distance >= 0, result, x),
                not_a_number);
}

Expr soft_narrow(Expr x) {
  const Expr bits = magnitude_bits(x);
  const Expr rounded = round_to(f16, (bits << 9 >> 2) | 1 << 30, (bits >> 23).as_signed() - 112);
  return ((select(bits > 0x7f800000, bits >> 13 | 0x7e00, rounded) & 0x7fff) | sign_bit(x) >> 16)
      .to(i16);
}

Expr soft_widen(Expr half_bits) {
  const Expr bits = half_bits.as_unsigned().to(i32), size = bits & 0x7fff;
  const Expr subnormal = (size.to(f32) * 0x1p-24).bits();
  const Expr other = (size << 13) + select(size >= 0x7c00, 224 << 23, size.like(112 << 23));
  return (select(size < 0x400, subnormal, other) | (bits ^ size) << 16).as_float();
}

// Cutting it down to 32 bits does not change how it rounds.
Expr soft_long_to_float(Expr x) {
  const Expr size = (x.is_signed() ? abs(x) : x).as_unsigned();
  const Expr shift = 32 - leading_zeros((size >> 32).to(i32));
  const Expr scale = ((shift + FloatFormat(f32).bias) << 23).as_float();
  const Expr result = shift_with_sticky_bit(size, shift.to(i64)).to(i32).to(f32) * scale;
  return x.is_signed() ? select(x < 0, -result, result) : result;
}

}  // namespace indium::nir::builtins
