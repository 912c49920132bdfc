#include "nir-lite/builtins/expr.hpp"

#include <algorithm>

namespace indium::nir::builtins {
namespace {

// The operand with the most lanes, which is unsigned if any is.
Expr widest(std::initializer_list<Expr> operands) {
  Expr model = 0;
  bool is_signed = true;
  for (const Expr& operand : operands) {
    if (operand.is_number()) continue;
    if (model.is_number() || operand.type().lanes > model.type().lanes) model = operand;
    is_signed = is_signed && operand.is_signed();
  }
  return model.as_signed(is_signed);
}

Op pick(Expr model, Op for_float, Op for_signed, Op for_unsigned) {
  if (model.type().is_float()) return for_float;
  return model.is_signed() ? for_signed : for_unsigned;
}

Expr binary(Expr a, Expr b, Op for_float, Op for_signed, Op for_unsigned) {
  return apply(pick(widest({a, b}), for_float, for_signed, for_unsigned), {a, b});
}

}  // namespace

Expr Expr::like(Expr other) const {
  if (!other.is_number()) return other.type().is_vector() ? other : other.splat(type().lanes);
  return with(type().is_float() ? builder_->real(type(), other.real_)
                                : builder_->constant(type(), other.integer_));
}

Expr Expr::as_signed(bool is_signed) const {
  Expr marked = *this;
  marked.is_signed_ = is_signed;
  return marked;
}

Expr Expr::bits() const { return with(builder_->bitcast(value_, type().as_int())); }

Expr Expr::as_float() const {
  const Type result = type().with_element(Type::floating(type().bits));
  return {*builder_, builder_->bitcast(value_, result)};
}

Expr Expr::to(Type element) const {
  element = element.element();
  if (element.is_float())
    return {*builder_,
            builder_->convert(pick(*this, Op::FResize, Op::SToF, Op::UToF), value_, element)};
  if (type().is_float())
    return with(builder_->convert(is_signed_ ? Op::FToS : Op::FToU, value_, element));
  return with(builder_->resize(value_, element, is_signed_ && !type().is_bool()));
}

Expr Expr::slice(unsigned first, unsigned count) const {
  return with(builder_->slice(value_, first, count));
}

Expr Expr::swizzle(std::vector<uint64_t> lanes) const {
  return with(builder_->swizzle(value_, std::move(lanes)));
}

Expr Expr::lanes(std::vector<uint64_t> bits) const {
  bits.resize(type().lanes);
  return with(builder_->function().constant_lanes(type(), std::move(bits)));
}

Expr apply(Op op, std::initializer_list<Expr> operands, const Attributes& attributes) {
  const Expr model = widest(operands);
  std::vector<Value*> values;
  for (const Expr& operand : operands) values.push_back(model.like(operand).value());
  const Type type = has_trait(op, Compares) ? model.type().as_bool() : model.type();
  return model.with(model.builder().emit(op, type, values, attributes))
      .as_signed(model.is_signed() || type.is_bool());
}

Expr compose(std::span<const Expr> parts) {
  std::vector<Value*> values;
  for (const Expr& part : parts) values.push_back(part.value());
  return parts[0].with(parts[0].builder().compose(values));
}

Expr operator+(Expr a, Expr b) { return binary(a, b, Op::FAdd, Op::Add, Op::Add); }
Expr operator-(Expr a, Expr b) { return binary(a, b, Op::FSub, Op::Sub, Op::Sub); }
Expr operator*(Expr a, Expr b) { return binary(a, b, Op::FMul, Op::Mul, Op::Mul); }
Expr operator/(Expr a, Expr b) { return binary(a, b, Op::FDiv, Op::SDiv, Op::UDiv); }
Expr operator-(Expr a) { return a.type().is_float() ? apply(Op::FNeg, {a}) : 0 - a; }
Expr operator&(Expr a, Expr b) { return apply(Op::And, {a, b}); }
Expr operator|(Expr a, Expr b) { return apply(Op::Or, {a, b}); }
Expr operator^(Expr a, Expr b) { return apply(Op::Xor, {a, b}); }
Expr operator~(Expr a) { return a ^ -1; }
Expr operator<<(Expr a, Expr b) { return apply(Op::Shl, {a, b}); }
Expr operator>>(Expr a, Expr b) { return binary(a, b, Op::LShr, Op::AShr, Op::LShr); }
Expr operator==(Expr a, Expr b) { return binary(a, b, Op::FEq, Op::IEq, Op::IEq); }
Expr operator!=(Expr a, Expr b) { return binary(a, b, Op::FNe, Op::INe, Op::INe); }
Expr operator<(Expr a, Expr b) { return binary(a, b, Op::FLt, Op::SLt, Op::ULt); }
Expr operator<=(Expr a, Expr b) { return binary(a, b, Op::FLe, Op::SLe, Op::ULe); }

Expr select(Expr condition, Expr if_true, Expr if_false) {
  Expr model = widest({if_true, if_false});
  Builder& builder = model.builder();
  if (condition.type().is_vector())
    model = model.with(builder.undef(model.type().with_lanes(condition.type().lanes)));
  return model.with(
      builder.select(condition.value(), model.like(if_true).value(), model.like(if_false).value()));
}

Expr any(Expr condition) {
  if (!condition.type().is_vector()) return condition;
  return condition.with(condition.builder().emit(Op::Any, boolean, {condition.value()}));
}

Expr branch(Expr condition, const std::function<Expr()>& if_true,
            const std::function<Expr()>& if_false) {
  Builder& builder = condition.builder();
  return {builder, builder.if_else(
                       condition.value(), [&] { return if_true().value(); },
                       [&] { return if_false().value(); })};
}

Expr min(Expr a, Expr b) {
  const Op op = pick(widest({a, b}), Op::Select, Op::SMin, Op::UMin);
  return op == Op::Select ? select(a < b, a, b) : apply(op, {a, b});
}

Expr max(Expr a, Expr b) {
  const Op op = pick(widest({a, b}), Op::Select, Op::SMax, Op::UMax);
  return op == Op::Select ? select(a > b, a, b) : apply(op, {a, b});
}

Expr abs(Expr x) { return apply(x.type().is_float() ? Op::FAbs : Op::Abs, {x}); }

Expr polynomial(Expr x, std::initializer_list<double> coefficients) {
  Expr sum = 0;
  for (const double coefficient : coefficients)
    sum = sum.is_number() ? x.like(coefficient) : mad(sum, x, coefficient);
  return sum;
}

}  // namespace indium::nir::builtins
