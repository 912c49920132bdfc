// Arithmetic on integers of any width, in 64-bit words.
//
// Each word is a value of its own, so the optimiser drops those that nothing needs, and a product
// that is cut back to 64 bits costs one multiplication.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::spirv {

class Limbs {
 public:
  using Expr = builtins::Expr;

  // From an integer or a vector of words. Bits beyond `width` are cleared.
  Limbs(Builder& builder, Value* value, unsigned width);
  // The lowest word comes first.
  Limbs(std::vector<Expr> words, unsigned width);
  // Rounds towards zero.
  static Limbs from_float(Expr real, unsigned width);

  Builder& builder() const { return words_[0].builder(); }
  unsigned width() const { return width_; }
  const std::vector<Expr>& words() const { return words_; }
  Value* value(Type type) const;
  // Rounds to nearest even.
  Value* to_float(Type type, bool is_signed) const;

  Limbs resized(unsigned width, bool is_signed) const;
  // A small number of this one's width.
  Limbs like(uint64_t number) const;
  Expr is_negative() const;
  // Whether the lowest word tells the whole value.
  Expr fits_word(bool is_signed) const;
  Limbs negated_if(Expr condition) const;
  Limbs count_ones() const;
  Limbs leading_zeros() const;
  Limbs trailing_zeros() const;

  // `op` is and, or or xor.
  Limbs bitwise(Op op, const Limbs& other) const;
  // `op` is shl, lshr or ashr.
  Limbs shifted(Op op, Expr amount) const;
  Limbs operator+(const Limbs& other) const;
  Limbs operator-(const Limbs& other) const;
  Limbs operator*(const Limbs& other) const;
  Expr equals(const Limbs& other) const;
  Expr is_less(const Limbs& other, bool is_signed) const;

 private:
  // With the sign copied to the spare bits of the highest.
  std::vector<Expr> signed_words() const;

  std::vector<Expr> words_;  // They are unsigned.
  unsigned width_;
};

Limbs choose(builtins::Expr condition, const Limbs& if_true, const Limbs& if_false);

// `op` is sdiv, udiv, srem or urem.
Limbs divide(Op op, const Limbs& dividend, const Limbs& divisor);

}  // namespace indium::nir::spirv
