// Formulas that emit instructions: `select(x < 0, -x, x * 2)`.
#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>

#include "nir-lite/ir/builder.hpp"

namespace indium::nir::builtins {

// A value and the builder that takes what is computed from it; or a bare number, which gets the
// type of the operand beside it. Scalars are spread over the lanes of vector operands.
//
// Integers are signed unless marked by as_unsigned(). The mark spreads to results.
class Expr {
 public:
  Expr(Builder& builder, Value* value) : builder_(&builder), value_(value) {}
  Expr(double number) : real_(number), integer_(0) {}
  template <std::integral Integer>
  Expr(Integer number) : real_(static_cast<double>(number)), integer_(number) {}

  Builder& builder() const { return *builder_; }
  Value* value() const { return value_; }
  Type type() const { return value_->type; }
  bool is_number() const { return value_ == nullptr; }
  bool is_signed() const { return is_signed_; }

  // Another value under the same builder, with the same signedness.
  Expr with(Value* value) const { return Expr(*builder_, value).as_signed(is_signed_); }
  // `other` with this one's lanes, and its element type too if `other` is a number.
  Expr like(Expr other) const;
  Expr as_signed(bool is_signed = true) const;
  Expr as_unsigned() const { return as_signed(false); }

  // The same bits as an integer, or as a float.
  Expr bits() const;
  Expr as_float() const;
  // Converts each lane as C would.
  Expr to(Type element) const;

  Expr operator[](unsigned lane) const { return with(builder_->extract(value_, lane)); }
  Expr slice(unsigned first, unsigned count) const;
  Expr swizzle(std::vector<uint64_t> lanes) const;
  Expr splat(unsigned lanes) const { return with(builder_->splat(value_, lanes)); }
  // A constant of this type with a different value in each lane.
  Expr lanes(std::vector<uint64_t> bits) const;

 private:
  Builder* builder_ = nullptr;
  Value* value_ = nullptr;
  double real_ = 0;
  uint64_t integer_ = 0;
  bool is_signed_ = true;
};

inline Expr constant(Builder& builder, Type type, Expr number) {
  return Expr(builder, builder.undef(type)).like(number);
}

// A lanewise operation whose result has the type of its operands.
Expr apply(Op op, std::initializer_list<Expr> operands, const Attributes& attributes = {});
Expr compose(std::span<const Expr> parts);
inline Expr compose(std::initializer_list<Expr> parts) {
  return compose(std::span(parts.begin(), parts.size()));
}

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
Expr operator-(Expr a);
Expr operator&(Expr a, Expr b);
Expr operator|(Expr a, Expr b);
Expr operator^(Expr a, Expr b);
Expr operator~(Expr a);
Expr operator<<(Expr a, Expr b);
Expr operator>>(Expr a, Expr b);
Expr operator==(Expr a, Expr b);
Expr operator!=(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
inline Expr operator>(Expr a, Expr b) { return b < a; }
inline Expr operator>=(Expr a, Expr b) { return b <= a; }
// On booleans; both sides are always computed.
inline Expr operator&&(Expr a, Expr b) { return a & b; }
inline Expr operator||(Expr a, Expr b) { return a | b; }
inline Expr operator!(Expr a) { return ~a; }

// At most one of the choices may be a number.
Expr select(Expr condition, Expr if_true, Expr if_false);
// Whether any lane holds.
Expr any(Expr condition);
// As select, but runs only the chosen arm.
Expr branch(Expr condition, const std::function<Expr()>& if_true,
            const std::function<Expr()>& if_false);

// Of floats these return `b` when either is a NaN, which makes each one instruction on x86.
Expr min(Expr a, Expr b);
Expr max(Expr a, Expr b);
// A NaN gives `low`.
inline Expr clamp(Expr x, Expr low, Expr high) { return min(max(x, low), high); }
Expr abs(Expr x);

inline Expr mad(Expr a, Expr b, Expr c) { return apply(Op::Mad, {a, b, c}); }
inline Expr sqrt(Expr x) { return apply(Op::Sqrt, {x}); }
inline Expr floor(Expr x) { return apply(Op::Floor, {x}); }
inline Expr trunc(Expr x) { return apply(Op::RoundToZero, {x}); }
inline Expr rint(Expr x) { return apply(Op::RoundToEven, {x}); }
inline Expr copysign(Expr magnitude, Expr sign) { return apply(Op::CopySign, {magnitude, sign}); }
// Horner's rule, from the highest coefficient.
Expr polynomial(Expr x, std::initializer_list<double> coefficients);

constexpr double infinity = __builtin_inf();
constexpr double not_a_number = __builtin_nan("");

inline Expr is_nan(Expr x) { return apply(Op::FNe, {x, x}); }
inline Expr is_inf(Expr x) { return abs(x) == infinity; }
inline Expr is_finite(Expr x) { return abs(x) < infinity; }
inline Expr has_sign_bit(Expr x) { return x.bits().as_signed() < 0; }

// The layout of a floating-point type.
struct FloatFormat {
  explicit FloatFormat(Type type)
      : fraction_bits(type.bits == 16   ? 10
                      : type.bits == 32 ? 23
                                        : 52),
        bias((1 << (type.bits - fraction_bits - 2)) - 1),
        sign_mask(uint64_t{1} << (type.bits - 1)),
        fraction_mask((uint64_t{1} << fraction_bits) - 1) {}

  int fraction_bits;
  int bias;
  uint64_t sign_mask;
  uint64_t fraction_mask;
};

// For formulas on the host.
inline double two_to(int exponent) { return __builtin_ldexp(1, exponent); }

}  // namespace indium::nir::builtins
