// Division of wide integers, by the quickest of three methods that the operands allow.
#include "nir-lite/spirv/limbs.hpp"

namespace indium::nir::spirv {
namespace {

using builtins::apply;
using builtins::Expr;

struct Division {
  Limbs quotient;
  Limbs remainder;
};

// Runs only the chosen arm.
Limbs branch(Expr condition, unsigned width, const auto& if_true, const auto& if_false) {
  const Expr words = builtins::branch(
      condition, [&] { return compose(if_true().words()); },
      [&] { return compose(if_false().words()); });
  return {condition.builder(), words.value(), width};
}

// One step of Knuth's algorithm D: divides rest * 2^32 + digit, where `rest` is below a divisor
// whose top bit is set. The estimate from the divisor's high half is at most 2 too large.
Expr next_digit(Expr& rest, Expr digit, Expr divisor) {
  const Expr high = divisor >> 32, low = divisor & UINT32_MAX;
  Expr quotient = rest / high;
  Expr partial = rest - quotient * high;
  for (unsigned correction = 0; correction < 2; ++correction) {
    const Expr too_large = partial <= UINT32_MAX &&
                           (quotient > UINT32_MAX || quotient * low > (partial << 32 | digit));
    quotient = select(too_large, quotient - 1, quotient);
    partial = select(too_large, partial + high, partial);
  }
  rest = (rest << 32 | digit) - quotient * divisor;
  return quotient;
}

Division divide_by_word(const Limbs& dividend, Expr divisor) {
  const Expr zeros = apply(Op::Clz, {divisor}) & 63;
  const size_t count = dividend.words().size();
  const std::vector<Expr> words =
      dividend.resized(64 * (count + 1), false).shifted(Op::Shl, zeros).words();
  std::vector<Expr> quotient = dividend.words();
  Expr rest = words.back();
  for (size_t index = count; index-- > 0;) {
    const Expr high = next_digit(rest, words[index] >> 32, divisor << zeros);
    quotient[index] = high << 32 | next_digit(rest, words[index] & UINT32_MAX, divisor << zeros);
  }
  return {{quotient, dividend.width()}, {{rest >> zeros}, dividend.width()}};
}

// The dividend moves into the remainder a bit at a time, and the quotient's bits take its place.
Division divide_by_bits(const Limbs& dividend, const Limbs& divisor) {
  Builder& b = dividend.builder();
  const unsigned width = dividend.width();
  const Type type = i64.with_lanes(dividend.words().size());
  Value* quotient = b.alloca_bytes(type.size(), i64.size());
  Value* remainder = b.alloca_bytes(type.size(), i64.size());
  const auto load = [&](Value* place) { return Limbs(b, b.load(type, place), width); };
  const Limbs zero = dividend.like(0), one = dividend.like(1);
  b.store(quotient, dividend.value(type));
  b.store(remainder, zero.value(type));
  b.for_range(b.constant(i32, 0), b.constant(i32, width), b.constant(i32, 1), [&](Value*) {
    const Limbs left = load(quotient), before = load(remainder);
    const Limbs rest = (before + before).bitwise(Op::Or, choose(left.is_negative(), one, zero));
    const Expr fits = before.is_negative() || !rest.is_less(divisor, false);
    b.store(quotient, (left + left).bitwise(Op::Or, choose(fits, one, zero)).value(type));
    b.store(remainder, choose(fits, rest - divisor, rest).value(type));
  });
  return {load(quotient), load(remainder)};
}

Limbs divide_words(Op op, const Limbs& dividend, const Limbs& divisor) {
  const bool is_signed = op == Op::SDiv || op == Op::SRem;
  const Expr x = dividend.resized(64, is_signed).words()[0];
  const Expr y = divisor.resized(64, is_signed).words()[0];
  return Limbs({apply(op, {x, y})}, 64).resized(dividend.width(), is_signed);
}

}  // namespace

Limbs divide(Op op, const Limbs& dividend, const Limbs& divisor) {
  if (dividend.words().size() == 1) return divide_words(op, dividend, divisor);
  const bool is_signed = op == Op::SDiv || op == Op::SRem;
  const bool wants_quotient = op == Op::SDiv || op == Op::UDiv;
  const auto of_any_size = [&] {
    const Limbs x = is_signed ? dividend.negated_if(dividend.is_negative()) : dividend;
    const Limbs y = is_signed ? divisor.negated_if(divisor.is_negative()) : divisor;
    const auto wanted = wants_quotient ? &Division::quotient : &Division::remainder;
    const Limbs result = branch(
        y.fits_word(false), x.width(), [&] { return divide_by_word(x, y.words()[0]).*wanted; },
        [&] { return divide_by_bits(x, y).*wanted; });
    if (!is_signed) return result;
    return result.negated_if(wants_quotient ? dividend.is_negative() ^ divisor.is_negative()
                                            : dividend.is_negative());
  };
  Expr is_short = dividend.fits_word(is_signed) && divisor.fits_word(is_signed);
  // The least word divided by -1 has no room in a word.
  if (is_signed) is_short = is_short && divisor.words()[0] != UINT64_MAX;
  return branch(
      is_short, dividend.width(), [&] { return divide_words(op, dividend, divisor); }, of_any_size);
}

}  // namespace indium::nir::spirv
