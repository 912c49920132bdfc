#include "nir-lite/gpu/formulas.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/builtins/special.hpp"

#include <cmath>
#include <numbers>

namespace indium::nir::builtins {
namespace {

using std::numbers::pi;

using Fn = MathFunction;

Expr math(Fn function, std::initializer_list<Expr> operands) {
  return apply(Op::Math, operands, {.math = function});
}

constexpr int stirling_limit = 12;

// The way from gamma(1 + t), for |t| up to 1/2, to gamma(x).
struct Recurrence {
  Expr product;  // A factor if x is above 1/2, and else a divisor.
  Expr rest;     // 1 / gamma(1 + t) - 1, by a Chebyshev fit.
  Expr is_above;
};

Recurrence recurrence(Expr x) {
  constexpr int usual_steps = 4;
  const Expr n = rint(x), t = select(n == 0, x, x - n), is_above = n > 0;
  const Expr steps = select(is_above, n - 1, -n), step = select(is_above, -1, x.like(1));
  const Expr first = select(is_above, x - 1, x);
  const auto multiply = [&](Expr product, int from, int to) {
    for (int k = from; k < to; ++k)
      product = select(steps > k, product * mad(step, k, first), product);
    return product;
  };
  const Expr part = multiply(select(is_above, 1, t), 0, usual_steps);
  const Expr product = branch(
      any(steps > usual_steps), [&] { return multiply(part, usual_steps, stirling_limit); },
      [&] { return part; });
  const Expr slope =
      x.type().bits == 32
          ? polynomial(t, {0.00712206486, -0.0101142745, -0.0421855238, 0.166599495, -0.0420030177,
                           -0.655879967, 0.577215665})
          : polynomial(t, {5.1041498417163275e-09, 4.939580133523849e-09, -2.056750434568255e-07,
                           1.1335045480626792e-06, -1.250484796492716e-06, -2.01349556850396e-05,
                           0.0001280502813722699, -0.00021524166229467653, -0.0011651675917944975,
                           0.007218943245911072, -0.00962197152787899, -0.04219773455552084,
                           0.1665386113822915, -0.042002635034095515, -0.6558780715202539,
                           0.5772156649015329});
  return {product, slope * t, is_above};
}

Expr small_gamma(Expr x) {
  const auto [product, rest, is_above] = recurrence(x);
  return select(is_above, product, 1) / ((rest + 1) * select(is_above, 1, product));
}

// Stirling's formula, reflected for negative arguments. The correction is a Chebyshev fit.
Expr large_gamma(Expr x) {
  const bool is_float = x.type().bits == 32;
  const Expr size = min(is_float ? 44 : 200, abs(x)), clamped = copysign(size, x);
  const Expr correction =
      is_float ? polynomial(1 / size, {0.00780782954, 0.208917517, 2.50662804})
               : polynomial(1 / size,
                            {-0.0013811785406354883, 0.00015281822689493864, 0.001967259262373494,
                             -0.0005752955571801477, -0.006721087933303459, 0.008703570360894272,
                             0.20888568955284664, 2.506628274631});
  const Expr factor = branch(
      any(x < 0),
      [&] { return select(x < 0, pi / (math(Fn::SinPi, {x}) * size * correction), correction); },
      [&] { return correction; });
  // The power comes in two halves, so that it overflows only with the result.
  const Expr root = math(Fn::Pow, {size, clamped * 0.5 - copysign(0.25, x)});
  return root * math(Fn::Exp, {-clamped}) * factor * root;
}

// Stirling's series.
Expr large_lgamma(Expr x) {
  const Expr size = abs(x), inverse = 1 / size, logarithm = math(Fn::Log, {size});
  const Expr series = polynomial(inverse * inverse, {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                                     1.0 / 1260, -1.0 / 360, 1.0 / 12});
  const Expr positive =
      mad(size - 0.5, logarithm - 1, mad(series, inverse, (std::log(2 * pi) - 1) / 2));
  const auto reflected = [&] {
    return math(Fn::Log, {pi / abs(math(Fn::SinPi, {x}))}) - logarithm - positive;
  };
  return branch(x < 0, reflected, [&] { return positive; });
}

// The logarithm is of 1 plus a difference, which keeps it exact near the zeros at 1 and 2.
Expr small_lgamma(Expr x) {
  const Recurrence parts = recurrence(x);
  const Expr product = parts.product, rest = parts.rest, difference = product - 1 - rest;
  const auto from_difference = [&] { return math(Fn::Log1p, {difference / (rest + 1)}); };
  const auto from_inverse = [&] { return -math(Fn::Log, {abs(mad(product, rest, product))}); };
  return branch(parts.is_above, from_difference, from_inverse);
}

}  // namespace

Expr gamma_formula(Expr x) {
  const Expr is_small = abs(x) < stirling_limit;
  const auto with_large = [&] {
    return x.type().is_vector() ? select(is_small, small_gamma(x), large_gamma(x)) : large_gamma(x);
  };
  const Expr value = branch(any(!is_small), with_large, [&] { return small_gamma(x); });
  return select(x < 0 && floor(x) == x, not_a_number, value);
}

Expr lgamma_formula(Expr x) {
  const Expr value = branch(
      abs(x) < stirling_limit, [&] { return small_lgamma(x); }, [&] { return large_lgamma(x); });
  return select(is_inf(x) || (x < 0 && floor(x) == x), infinity, value);
}

// Long division, in digits so small that short_fmod is exact for each.
Expr long_fmod(Expr x, Expr y) {
  constexpr int digit_bits = 20;
  Builder& b = x.builder();
  const Type type = x.type();
  const auto variable = [&](Expr initial) {
    Value* place = b.alloca_bytes(type.size(), type.size());
    b.store(place, initial.value());
    return place;
  };
  const auto load = [&](Value* place) { return x.with(b.load(type, place)); };
  const Expr is_defined = is_finite(x) && abs(y) > 0, divides = is_defined && abs(x) >= abs(y);
  const Expr digits = select(divides, (exponent_of(x) - exponent_of(y)).to(i32) / digit_bits, 0);
  const auto repeat = [&](Expr count, const std::function<void(Value*)>& body) {
    b.for_range(count.like(0).value(), count.value(), count.like(1).value(), body);
  };
  Value* rest = variable(abs(x));
  Value* divisor = variable(abs(y));
  repeat(digits, [&](Value*) { b.store(divisor, (load(divisor) * two_to(digit_bits)).value()); });
  repeat(select(divides, digits + 1, 0), [&](Value*) {
    b.store(rest, short_fmod(load(rest), load(divisor)).value());
    b.store(divisor, (load(divisor) * two_to(-digit_bits)).value());
  });
  return select(is_defined, copysign(load(rest), x), not_a_number);
}

}  // namespace indium::nir::builtins
