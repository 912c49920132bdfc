// The math functions that are one operation, or that derive from the library's.
#include <numbers>

#include "nir-lite/builtins/families.hpp"

namespace indium::nir::builtins {
namespace {

using namespace OpenCLLIB;
using Fn = MathFunction;

// The half_ functions promise more range than relaxed math does, so they are the precise ones.
std::optional<Fn> library_function(Entrypoints id) {
  switch (id) {
    case Acos: return Fn::Acos;
    case Acosh: return Fn::Acosh;
    case Asin: return Fn::Asin;
    case Asinh: return Fn::Asinh;
    case Atan: return Fn::Atan;
    case Atan2: return Fn::Atan2;
    case Atanh: return Fn::Atanh;
    case Cbrt: return Fn::Cbrt;
    case Cosh: return Fn::Cosh;
    case Cospi: return Fn::CosPi;
    case Erf: return Fn::Erf;
    case Erfc: return Fn::Erfc;
    case Expm1: return Fn::Expm1;
    case Fmod: return Fn::Fmod;
    case Hypot: return Fn::Hypot;
    case Lgamma: return Fn::Lgamma;
    case Log1p: return Fn::Log1p;
    case Remainder: return Fn::Remainder;
    case Sinh: return Fn::Sinh;
    case Sinpi: return Fn::SinPi;
    case Tanh: return Fn::Tanh;
    case Tgamma: return Fn::Tgamma;
    // clang-format off
    case Cos: case Half_cos: case Native_cos: return Fn::Cos;
    case Exp: case Half_exp: case Native_exp: return Fn::Exp;
    case Exp2: case Half_exp2: case Native_exp2: return Fn::Exp2;
    case Exp10: case Half_exp10: case Native_exp10: return Fn::Exp10;
    case Log: case Half_log: case Native_log: return Fn::Log;
    case Log2: case Half_log2: case Native_log2: return Fn::Log2;
    case Log10: case Half_log10: case Native_log10: return Fn::Log10;
    case Sin: case Half_sin: case Native_sin: return Fn::Sin;
    case Tan: case Half_tan: case Native_tan: return Fn::Tan;
    // clang-format on
    default: return std::nullopt;
  }
}

bool is_relaxed(const Call& call) {
  if (call.id() >= Native_cos && call.id() <= Native_tan) return true;
  // Only float has relaxed accuracies.
  return call.relaxed() && call.type().element() == f32 && call.id() < Half_cos;
}

Expr library(Fn function, std::initializer_list<Expr> operands, bool relaxed = false) {
  return apply(Op::Math, operands, {.math = function, .relaxed = relaxed});
}

Expr is_odd(Expr n) { return (n & 1) != 0; }

Expr pow(Expr x, Expr y, bool relaxed = false) {
  if (y.value()->constant_bits() == float_to_bits(2, y.type().bits)) return x * x;
  return library(Fn::Pow, {x, y}, relaxed);
}

Expr powr(Expr x, Expr y, bool relaxed) {
  const Expr undefined =
      !(x >= 0) || is_nan(y) || (y == 0 && (x == 0 || x == infinity)) || (x == 1 && is_inf(y));
  return select(undefined, not_a_number, pow(abs(x), y, relaxed));
}

Expr repeated_product(Expr x, uint64_t count) {
  if (count == 1) return x;
  const Expr root = repeated_product(x, count / 2);
  return count % 2 == 0 ? root * root : root * root * x;
}

Expr pown(Expr x, Expr n) {
  // Eight factors stay within half of the error allowed.
  if (const auto count = n.value()->constant_bits(); count && *count >= 1 && *count <= 8)
    return repeated_product(x, *count);
  const Expr base = abs(x);
  Expr magnitude = 0;
  if (x.type().bits == 64) {
    magnitude = pow(base, n.to(f64));
  } else {
    // A float cannot hold the low bits of a large n. They matter only for a base near 1.
    const Expr count = abs(n).as_unsigned();
    const Expr low = select(count > (1 << 24), count & 127, 0).as_signed();
    const Expr rest = select(n < 0, -low, low);
    const Expr slope = clamp(base - 1, -0x1p-10, 0x1p-10);
    magnitude = pow(base, (n - rest).to(f32)) * mad(rest.to(f32), slope, 1);
  }
  return select(is_odd(n), copysign(magnitude, x), magnitude);
}

Expr rootn(Expr x, Expr n, bool has_fma) {
  const FloatFormat format(x.type());
  const Expr degree = n.to(x.type());
  const Expr y = 1 / degree;
  // What y lacks of 1/n. The product with its upper half is exact wherever that matters.
  const auto unfused_remainder = [&] {
    const Expr upper = (y.bits() & ~(format.fraction_mask >> format.fraction_bits / 2)).as_float();
    return (1 - degree * upper) - degree * (y - upper);
  };
  const Expr lack = (has_fma ? apply(Op::Fma, {-degree, y, y.like(1)}) : unfused_remainder()) * y;
  const Expr rough_log = exponent_of(x).to(i32).to(x.type()) * std::numbers::ln2;
  const Expr magnitude = pow(abs(x), y) * mad(lack, rough_log, 1);
  const Expr root = select(is_odd(n), copysign(magnitude, x), magnitude);
  return select(n == 0 || (x < 0 && !is_odd(n)), not_a_number, root);
}

Expr remquo(const Call& call) {
  const Expr x = call.wide(0);
  const Expr y = call.wide(1);
  const Expr divisor = abs(y);
  // Only the quotient's low seven bits are wanted.
  const Expr dividend = library(Fn::Fmod, {abs(x), divisor * 128});
  const Expr rest = library(Fn::Remainder, {dividend, divisor});
  const Expr quotient = max(rint(dividend / divisor - rest / divisor), 0).to(i32) & 127;
  call.store(2, select(has_sign_bit(x) ^ has_sign_bit(y), -quotient, quotient));
  return select(has_sign_bit(x), -rest, rest);
}

Expr gamma_sign(Expr x) {
  const Expr whole = floor(x);
  const Expr one = constant(x.builder(), x.type().with_element(i32), 1);
  const Expr negative = x < 0 && floor(whole * 0.5) * 2 != whole;
  return select(x <= 0 && whole == x, 0, select(negative, -1, one));
}

// One step below a half keeps the sum from rounding up.
Expr round_half_away(Expr x) {
  const double almost_half = 0.5 - two_to(-FloatFormat(x.type()).fraction_bits - 2);
  return trunc(x + copysign(almost_half, x));
}

Expr by_magnitude(Expr x, Expr y, bool larger) {
  const Expr tie = apply(larger ? Op::FMax : Op::FMin, {x, y});
  return select(abs(x) > abs(y), larger ? x : y, select(abs(y) > abs(x), larger ? y : x, tie));
}

Expansion expand_arithmetic(const Call& call) {
  switch (call.id()) {
    case Ceil: return apply(Op::Ceil, {call[0]});
    case Copysign: return copysign(call[0], call[1]);
    case Fabs: return abs(call[0]);
    case Fdim: return select(call[0] <= call[1], 0, call[0] - call[1]);
    case Floor: return floor(call[0]);
    case Fma:
      if (!call.options.fused_multiply_add && call.type().element() == f32)
        return wide_fma(call[0], call[1], call[2]);
      return apply(Op::Fma, {call[0], call[1], call[2]});
    case Fmax: return apply(Op::FMax, {call[0], call[1]});
    case Fmin: return apply(Op::FMin, {call[0], call[1]});
    case Mad: return mad(call[0], call[1], call[2]);
    case Maxmag: return by_magnitude(call.wide(0), call.wide(1), true);
    case Minmag: return by_magnitude(call.wide(0), call.wide(1), false);
    case Rint: return rint(call[0]);
    case Round: return round_half_away(call.wide(0));
    case Trunc: return trunc(call[0]);
    // clang-format off
    case Sqrt: case Half_sqrt: case Native_sqrt: return sqrt(call[0]);
    case Rsqrt: case Half_rsqrt: case Native_rsqrt: return 1 / sqrt(call.wide(0));
    case Half_divide: case Native_divide: return call[0] / call[1];
    case Half_recip: case Native_recip: return 1 / call[0];
    // clang-format on
    default: return std::nullopt;
  }
}

}  // namespace

// The product is exact. The sum is rounded to odd: cut towards zero, with its last bit set if that
// lost anything. Narrowing it then rounds as if for the first time.
Expr wide_fma(Expr a, Expr b, Expr c) {
  const Type wide = Type::floating(2 * a.type().bits);
  const Expr product = a.to(wide) * b.to(wide);
  const Expr addend = c.to(wide);
  const Expr sum = product + addend;
  const Expr taken = sum - product;
  const Expr error = (product - (sum - taken)) + (addend - taken);
  const Expr cut = sum.bits() + ((sum.bits() ^ error.bits()) >> (wide.bits - 1));
  return select(abs(error) > 0, (cut | 1).as_float(), sum).to(a.type());
}

Expansion expand_math(const Call& call) {
  using std::numbers::inv_pi;
  const bool relaxed = is_relaxed(call);
  if (const std::optional<Fn> function = library_function(call.id()))
    return call.instruction.operands().size() == 2
               ? library(*function, {call.wide(0), call.wide(1)}, relaxed)
               : library(*function, {call.wide(0)}, relaxed);
  switch (call.id()) {
    case Acospi: return library(Fn::Acos, {call.wide(0)}) * inv_pi;
    case Asinpi: return library(Fn::Asin, {call.wide(0)}) * inv_pi;
    case Atanpi: return library(Fn::Atan, {call.wide(0)}) * inv_pi;
    case Atan2pi: return library(Fn::Atan2, {call.wide(0), call.wide(1)}) * inv_pi;
    case Tanpi: return library(Fn::SinPi, {call.wide(0)}) / library(Fn::CosPi, {call.wide(0)});
    case Pow: return pow(call.wide(0), call.wide(1), relaxed);
    case Powr:
    case Half_powr: return powr(call.wide(0), call.wide(1), relaxed);
    case Native_powr:
      return library(Fn::Exp2, {call.wide(1) * library(Fn::Log2, {call.wide(0)}, true)}, true);
    case Pown: return pown(call.wide(0), call[1]);
    case Rootn: return rootn(call.wide(0), call[1], call.options.fused_multiply_add);
    case Remquo: return remquo(call);
    case Sincos:
      call.store(1, library(Fn::Cos, {call.wide(0)}, relaxed).to(call.type()));
      return library(Fn::Sin, {call.wide(0)}, relaxed);
    case Lgamma_r:
      call.store(1, gamma_sign(call.wide(0)));
      return library(Fn::Lgamma, {call.wide(0)});
    default: return expand_arithmetic(call);
  }
}

}  // namespace indium::nir::builtins
