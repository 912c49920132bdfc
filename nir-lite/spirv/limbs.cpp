#include "nir-lite/spirv/limbs.hpp"

#include <algorithm>

namespace indium::nir::spirv {
namespace {

using builtins::apply;
using builtins::Expr;
using builtins::select;

constexpr unsigned word_bits = 64;

size_t words_for(unsigned width) { return util::divide_up(width, word_bits); }
unsigned spare_bits(unsigned width) { return words_for(width) * word_bits - width; }

std::vector<Expr> words_of(Builder& b, Value* value) {
  std::vector<Expr> words;
  for (unsigned lane = 0; lane < value->type.lanes; ++lane)
    words.emplace_back(b, b.resize(b.extract(value, lane), i64));
  return words;
}

Expr sign_word(Expr word) { return (word.as_signed() >> 63).as_unsigned(); }
Expr count_of(Expr condition) {
  return select(condition, 1, builtins::constant(condition.builder(), i64, 0)).as_unsigned();
}

// These shift by 64 - `bits` in two steps, since `bits` may be 0.
Expr funnel_left(Expr high, Expr low, Expr bits) { return high << bits | low >> 1 >> (bits ^ 63); }
Expr funnel_right(Expr high, Expr low, Expr bits) { return low >> bits | high << 1 << (bits ^ 63); }

// The highest word that is not zero gives the leading bits, and the lower ones only break ties.
Expr magnitude_to_float(const std::vector<Expr>& words, Type type) {
  Expr high = words[0], low = high.like(0), rest = low, exponent = low, passed = low;
  for (size_t index = 1; index < words.size(); ++index) {
    const Expr leads = words[index] != 0;
    high = select(leads, words[index], high);
    low = select(leads, words[index - 1], low);
    rest = select(leads, passed, rest);
    exponent = select(leads, word_bits * index, exponent);
    passed = passed | words[index - 1];
  }
  const Expr zeros = apply(Op::Clz, {high}) & 63;
  const Expr leading = funnel_left(high, low, zeros) | count_of((rest | low << zeros) != 0);
  // An integer that a half can hold is exact in a float, so nothing is rounded twice.
  const Type rounded = type == f64 ? f64 : f32;
  const builtins::FloatFormat format(rounded);
  const Expr biased = min(exponent - zeros + format.bias, 2 * format.bias + 1);
  const Expr scale = (biased.to(rounded.as_int()) << format.fraction_bits).as_float();
  return (leading.as_unsigned().to(rounded) * scale).to(type);
}

}  // namespace

Limbs::Limbs(Builder& builder, Value* value, unsigned width)
    : Limbs(words_of(builder, value), width) {}

Limbs::Limbs(std::vector<Expr> words, unsigned width) : words_(std::move(words)), width_(width) {
  words_.resize(words_for(width), words_[0].like(0));
  for (Expr& word : words_) word = word.as_unsigned();
  if (spare_bits(width) != 0) words_.back() = words_.back() & ~uint64_t{0} >> spare_bits(width);
}

Limbs Limbs::from_float(Expr real, unsigned width) {
  Expr rest = abs(real.type() == f16 ? real.to(f32) : real);
  // No float reaches the third word.
  const size_t count = std::min<size_t>(words_for(width), rest.type() == f32 ? 2 : SIZE_MAX);
  std::vector<Expr> words;
  for (size_t index = count; index-- > 0;) {
    const double unit = builtins::two_to(static_cast<int>(word_bits * index));
    const Expr whole = trunc(rest * (1 / unit));
    words.insert(words.begin(), whole.with(whole.builder().convert(Op::FToU, whole.value(), i64)));
    rest = rest - whole * unit;
  }
  return Limbs(std::move(words), width).negated_if(real < 0);
}

Value* Limbs::value(Type type) const { return builder().resize(compose(words_).value(), type); }

Value* Limbs::to_float(Type type, bool is_signed) const {
  const auto of_word = [&] {
    return resized(word_bits, is_signed).words_[0].as_signed(is_signed).to(type);
  };
  const auto of_all = [&] {
    if (!is_signed) return magnitude_to_float(words_, type);
    const Expr magnitude = magnitude_to_float(negated_if(is_negative()).words_, type);
    return select(is_negative(), -magnitude, magnitude);
  };
  return branch(fits_word(is_signed), of_word, of_all).value();
}

std::vector<Expr> Limbs::signed_words() const {
  std::vector<Expr> words = words_;
  if (const unsigned spare = spare_bits(width_))
    words.back() = ((words.back() << spare).as_signed() >> spare).as_unsigned();
  return words;
}

Limbs Limbs::resized(unsigned width, bool is_signed) const {
  if (!is_signed) return {words_, width};
  std::vector<Expr> words = signed_words();
  words.resize(words_for(width), sign_word(words.back()));
  return {std::move(words), width};
}

Limbs Limbs::like(uint64_t number) const { return {{words_[0].like(number)}, width_}; }

Expr Limbs::is_negative() const { return signed_words().back().as_signed() < 0; }

Expr Limbs::fits_word(bool is_signed) const {
  return equals(resized(word_bits, is_signed).resized(width_, is_signed));
}

Limbs Limbs::negated_if(Expr condition) const { return choose(condition, like(0) - *this, *this); }

Limbs Limbs::count_ones() const {
  Expr count = words_[0].like(0);
  for (const Expr& word : words_) count = count + apply(Op::Popcount, {word});
  return {{count}, width_};
}

Limbs Limbs::leading_zeros() const {
  Expr count = words_[0].like(0);
  for (const Expr& word : words_)
    count = select(word == 0, count + word_bits, apply(Op::Clz, {word}));
  return {{count - spare_bits(width_)}, width_};
}

Limbs Limbs::trailing_zeros() const {
  const Limbs below_lowest_one = *this - like(1);
  return below_lowest_one.bitwise(Op::Xor, bitwise(Op::And, below_lowest_one)).count_ones();
}

Limbs Limbs::bitwise(Op op, const Limbs& other) const {
  std::vector<Expr> words;
  for (size_t index = 0; index < words_.size(); ++index)
    words.push_back(apply(op, {words_[index], other.words_[index]}));
  return {std::move(words), width_};
}

Limbs Limbs::shifted(Op op, Expr amount) const {
  const std::vector<Expr> words = op == Op::AShr ? signed_words() : words_;
  const Expr fill = op == Op::AShr ? sign_word(words.back()) : words[0].like(0);
  const auto at = [&](size_t index) { return index < words.size() ? words[index] : fill; };
  const Expr bits = amount.as_unsigned() & 63, whole_words = amount.as_unsigned() >> 6;
  std::vector<Expr> nudged, result;
  for (size_t index = 0; index < words.size(); ++index)
    nudged.push_back(op == Op::Shl ? funnel_left(at(index), at(index - 1), bits)
                                   : funnel_right(at(index + 1), at(index), bits));
  for (size_t index = 0; index < words.size(); ++index) {
    Expr word = nudged[index];
    for (size_t distance = 1; distance < words.size(); ++distance) {
      const size_t origin = op == Op::Shl ? index - distance : index + distance;
      word = select(whole_words == distance, origin < words.size() ? nudged[origin] : fill, word);
    }
    result.push_back(word);
  }
  return {std::move(result), width_};
}

Limbs Limbs::operator+(const Limbs& other) const {
  std::vector<Expr> words;
  Expr carry = words_[0].like(0);
  for (size_t index = 0; index < words_.size(); ++index) {
    const Expr sum = words_[index] + other.words_[index];
    words.push_back(sum + carry);
    carry = count_of(sum < words_[index] || words.back() < sum);
  }
  return {std::move(words), width_};
}

Limbs Limbs::operator-(const Limbs& other) const {
  std::vector<Expr> words;
  Expr borrow = words_[0].like(0);
  for (size_t index = 0; index < words_.size(); ++index) {
    const Expr difference = words_[index] - other.words_[index];
    words.push_back(difference - borrow);
    borrow = count_of(words_[index] < other.words_[index] || difference < borrow);
  }
  return {std::move(words), width_};
}

Limbs Limbs::operator*(const Limbs& other) const {
  std::vector<Expr> sum = like(0).words_;
  for (size_t row = 0; row < words_.size(); ++row) {
    Expr carry = sum[0].like(0);
    for (size_t column = 0; row + column < sum.size(); ++column) {
      const Expr low = words_[row] * other.words_[column];
      const Expr partial = low + sum[row + column];
      const Expr total = sum[row + column] = partial + carry;
      carry = apply(Op::UMulHigh, {words_[row], other.words_[column]}) + count_of(partial < low) +
              count_of(total < partial);
    }
  }
  return {std::move(sum), width_};
}

Expr Limbs::equals(const Limbs& other) const {
  Expr same = words_[0] == other.words_[0];
  for (size_t index = 1; index < words_.size(); ++index)
    same = same && words_[index] == other.words_[index];
  return same;
}

Expr Limbs::is_less(const Limbs& other, bool is_signed) const {
  std::vector<Expr> left = is_signed ? signed_words() : words_;
  std::vector<Expr> right = is_signed ? other.signed_words() : other.words_;
  const auto word_is_less = [&](size_t index, bool by_sign) {
    return left[index].as_signed(by_sign) < right[index].as_signed(by_sign);
  };
  Expr less = word_is_less(0, is_signed && left.size() == 1);
  for (size_t index = 1; index < left.size(); ++index)
    less = select(left[index] == right[index], less,
                  word_is_less(index, is_signed && index + 1 == left.size()));
  return less;
}

Limbs choose(Expr condition, const Limbs& if_true, const Limbs& if_false) {
  std::vector<Expr> words;
  for (size_t index = 0; index < if_true.words().size(); ++index)
    words.push_back(select(condition, if_true.words()[index], if_false.words()[index]));
  return {std::move(words), if_true.width()};
}

}  // namespace indium::nir::spirv
