// The floating-point built-ins against the host's long double functions.
#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <numbers>

#include "tests/kernels/formulas.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {
namespace {

constexpr Real pi = std::numbers::pi_v<Real>;

struct Formula {
  std::string expression;
  double ulps;  // 0 asks for the correctly rounded result.
  std::function<Real(Real x, Real y, Real z, int n)> reference;
  bool gives_int = false;
  bool zero_has_sign = true;
};

#define IS(reference)                                                            \
  [=]([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z, \
      [[maybe_unused]] int n) -> Real { return reference; }

bool is_odd(Real whole) { return std::fmod(whole, 2) != 0; }

Real sinpi(Real x) {
  const Real rest = std::remainder(x, 1);
  if (rest == 0) return std::copysign(0, x);
  return std::sin(pi * rest) * (is_odd(x - rest) ? -1 : 1);
}

Real cospi(Real x) { return sinpi(0.5 - std::fabs(std::remainder(x, 2))) + 0; }

Real powr(Real x, Real y) {
  const bool undefined = !(x >= 0) || std::isnan(y) || (y == 0 && (x == 0 || std::isinf(x))) ||
                         (x == 1 && std::isinf(y));
  return undefined ? NAN : std::pow(std::fabs(x), y);
}

Real rootn(Real x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
  const Real root = std::pow(std::fabs(x), 1.0L / n);
  return n % 2 != 0 ? std::copysign(root, x) : root;
}

Real quotient_bits(Real x, Real y) {
  const Real rest = std::fmod(x, 128 * y);
  if (std::isnan(rest)) return 0;
  return std::fmod(std::rint((rest - std::remainder(rest, y)) / y), 128);
}

Real fract(const Scalar& type, Real x) {
  if (x == 0 || std::isinf(x)) return std::copysign(0, x);
  return std::min(x - std::floor(x), 1 - type.ulp(0.9));
}

Real nextafter(const Scalar& type, Real x, Real y) {
  if (std::isunordered(x, y)) return NAN;
  if (x == y) return y;
  if (std::isinf(x)) return std::copysign(type.highest(), x);
  return type.round(x + std::copysign(type.ulp(x) / 4, y - x),
                    y > x ? Rounding::Up : Rounding::Down);
}

Real by_magnitude(Real x, Real y, int direction) {
  if (std::fabs(x) * direction > std::fabs(y) * direction) return x;
  if (std::fabs(y) * direction > std::fabs(x) * direction) return y;
  return direction > 0 ? std::fmax(x, y) : std::fmin(x, y);
}

Real gamma_sign(Real x) {
  if (x <= 0 && x == std::floor(x)) return 0;
  return x < 0 && is_odd(std::floor(x)) ? -1 : 1;
}

Real fused(const Scalar& type, Real x, Real y, Real z) {
  if (type.bits == 64) return std::fma(double(x), double(y), double(z));
  if (type.bits == 32) return std::fma(float(x), float(y), float(z));
  return x * y + z;
}

std::vector<Formula> library_formulas() {
  return {
      {"acos(x)", 4, IS(std::acos(x))},
      {"acosh(x)", 4, IS(std::acosh(x))},
      {"acospi(x)", 5, IS(std::acos(x) / pi)},
      {"asin(x)", 4, IS(std::asin(x))},
      {"asinh(x)", 4, IS(std::asinh(x))},
      {"asinpi(x)", 5, IS(std::asin(x) / pi)},
      {"atan(x)", 5, IS(std::atan(x))},
      {"atan2(x, y)", 6, IS(std::atan2(x, y))},
      {"atanh(x)", 5, IS(std::atanh(x))},
      {"atanpi(x)", 5, IS(std::atan(x) / pi)},
      {"atan2pi(x, y)", 6, IS(std::atan2(x, y) / pi)},
      {"cbrt(x)", 2, IS(std::cbrt(x))},
      {"cos(x)", 4, IS(std::cos(x))},
      {"cosh(x)", 4, IS(std::cosh(x))},
      {"cospi(x)", 4, IS(cospi(x))},
      {"erf(x)", 16, IS(std::erf(x))},
      {"erfc(x)", 16, IS(std::erfc(x))},
      {"exp(x)", 3, IS(std::exp(x))},
      {"exp2(x)", 3, IS(std::exp2(x))},
      {"exp10(x)", 3, IS(std::pow(10.0L, x))},
      {"expm1(x)", 3, IS(std::expm1(x))},
      {"fmod(x, y)", 0, IS(std::fmod(x, y))},
      {"hypot(x, y)", 4, IS(std::hypot(x, y))},
      {"lgamma(fabs(x) + (T)3)", 64, IS(std::lgamma(std::fabs(x) + 3))},
      {"lgamma_r(x, &e), e", 0, IS(gamma_sign(x)), true},
      {"log(x)", 3, IS(std::log(x))},
      {"log2(x)", 3, IS(std::log2(x))},
      {"log10(x)", 3, IS(std::log10(x))},
      {"log1p(x)", 2, IS(std::log1p(x))},
      {"pow(x, y)", 16, IS(std::pow(x, y))},
      {"pow(x, (T)2)", 16, IS(x * x)},
      {"pown(x, n)", 16, IS(std::pow(x, Real(n)))},
      {"pown(x, 7)", 16, IS(std::pow(x, 7.0L))},
      {"powr(x, y)", 16, IS(powr(x, y))},
      {"remainder(x, y)", 0, IS(std::remainder(x, y))},
      {"remquo(x, y, &e)", 0, IS(std::remainder(x, y))},
      {"e", 0, IS(quotient_bits(x, y)), true},
      {"rootn(x, n)", 16, IS(rootn(x, n))},
      {"sin(x)", 4, IS(std::sin(x))},
      {"sincos(x, &t)", 4, IS(std::sin(x))},
      {"t", 4, IS(std::cos(x))},
      {"sinh(x)", 4, IS(std::sinh(x))},
      {"sinpi(x)", 4, IS(sinpi(x))},
      {"tan(x)", 5, IS(std::tan(x))},
      {"tanh(x)", 5, IS(std::tanh(x))},
      {"tanpi(x)", 6, IS(sinpi(x) / cospi(x))},
      {"tgamma(x)", 16, IS(std::tgamma(x)), false, false},
  };
}

std::vector<Formula> expanded_formulas(const Scalar& type) {
  const auto is_ordinary = [](Real x) { return std::isfinite(x) && x != 0; };
  // A long double rounds a double's results twice.
  const double once = type.bits == 64 ? 0.501 : 0;
  return {
      {"x + y", once, IS(x + y)},
      {"x * y", once, IS(x * y)},
      {"x / y", type.bits == 32 ? 2.5 : once, IS(x / y)},
      {"-x", 0, IS(-x)},
      {"ceil(x)", 0, IS(std::ceil(x))},
      {"copysign(x, y)", 0, IS(std::isnan(y) ? std::fabs(x) : std::copysign(x, y))},
      {"fabs(x)", 0, IS(std::fabs(x))},
      {"fdim(x, y)", once, IS(std::fdim(x, y))},
      {"floor(x)", 0, IS(std::floor(x))},
      {"fma(x, y, z)", 0, IS(fused(type, x, y, z))},
      {"fmax(x, y)", 0, IS(std::fmax(x, y)), false, false},
      {"fmin(x, y)", 0, IS(std::fmin(x, y)), false, false},
      {"fract(x, &t)", once, IS(fract(type, x))},
      {"t", 0, IS(std::floor(x))},
      {"frexp(x, &e)", 0, IS(std::frexp(x, &n))},
      {"e", 0, IS(is_ordinary(x) ? std::ilogb(x) + 1 : 0), true},
      {"ilogb(x)", 0,
       IS(std::isnan(x) ? INT_MAX
          : x == 0      ? INT_MIN
                        : std::ilogb(x)),
       true},
      {"ldexp(x, n)", 0, IS(std::ldexp(x, n))},
      {"logb(x)", 0, IS(std::logb(x))},
      {"maxmag(x, y)", 0, IS(by_magnitude(x, y, 1)), false, false},
      {"minmag(x, y)", 0, IS(by_magnitude(x, y, -1)), false, false},
      {"modf(x, &t)", 0, IS(std::modf(x, &y))},
      {"t", 0, IS(std::trunc(x))},
      {"nextafter(x, y)", 0, IS(nextafter(type, x, y))},
      {"rint(x)", 0, IS(std::rint(x))},
      {"round(x)", 0, IS(std::round(x))},
      {"rsqrt(x)", 2, IS(1 / std::sqrt(x))},
      {"sqrt(x)", type.bits == 32 ? 3 : once, IS(std::sqrt(x))},
      {"trunc(x)", 0, IS(std::trunc(x))},
      {"clamp(x, (T)-1, (T)2)", 0, IS(std::fmin(std::fmax(x, -1), 2))},
      {"degrees(x)", 2, IS(x * 180 / pi)},
      {"radians(x)", 2, IS(x * pi / 180)},
      {"sign(x)", 0,
       IS(std::isnan(x) ? 0
          : x == 0      ? x
                        : std::copysign(1, x))},
      {"step(x, y)", 0, IS(y < x ? 0 : 1)},
  };
}

bool is_close(const Scalar& type, const Formula& formula, Real got, Real exact) {
  if (formula.gives_int) return got == exact;
  if (std::isnan(exact) || std::isnan(got)) return std::isnan(exact) && std::isnan(got);
  if (exact == 0)
    return got == 0 && (!formula.zero_has_sign || std::signbit(got) == std::signbit(exact));
  if (got == type.round(exact)) return true;
  return std::fabs(got - exact) <= formula.ulps * type.ulp(exact);
}

// Without CL_FP_DENORM, a subnormal float that is an operand or a result may become a zero.
bool is_close_if_flushed(const Formula& formula, const Scalar& type, const Operands& operands,
                         Real got) {
  if (type.bits != 32 || test::supports("CL_FP_DENORM")) return false;
  const auto flushed = [](Real x) { return std::fabs(x) < 0x1p-126L ? std::copysign(0.0L, x) : x; };
  for (unsigned chosen = 0; chosen < 8; ++chosen) {
    const auto operand = [&](unsigned bit, Real x) {
      return (chosen >> bit & 1) != 0 ? flushed(x) : x;
    };
    const Real exact = formula.reference(operand(0, operands.x), operand(1, operands.y),
                                         operand(2, operands.z), operands.n);
    if (is_close(type, formula, got, exact) || (flushed(got) == 0 && flushed(exact) == 0))
      return true;
  }
  return false;
}

void check_formulas(const Scalar& type, unsigned lanes, const std::vector<Formula>& formulas,
                    const std::vector<Operands>& operands, const std::string& options = "") {
  std::vector<std::string> expressions;
  for (const Formula& formula : formulas) expressions.push_back(formula.expression);
  const auto results = evaluate(type, lanes, expressions, operands, options);
  for (size_t index = 0; index < formulas.size(); ++index) {
    const Formula& formula = formulas[index];
    const Scalar result_type = formula.gives_int ? Scalar{"int", 32, true} : type;
    std::string failure;
    for (size_t at = 0; at < operands.size() && failure.empty(); ++at) {
      const auto [x, y, z, n] = operands[at];
      const Real got = result_type.value(results[index][at]);
      const Real exact = formula.reference(x, y, z, n);
      if (!is_close(type, formula, got, exact) &&
          !is_close_if_flushed(formula, type, operands[at], got))
        failure = describe(operands[at], got, exact);
    }
    INFO(type.name << " x " << lanes << ": " << formula.expression << ": " << failure);
    CHECK(failure.empty());
  }
}

}  // namespace

TEST_CASE("library math keeps to OpenCL's error bounds and edge cases") {
  for (const Scalar& type : float_types())
    check_formulas(type, 1, library_formulas(), operand_samples(type, 1000));
}

TEST_CASE("expanded math keeps to OpenCL's error bounds and edge cases") {
  for (const Scalar& type : float_types())
    check_formulas(type, 1, expanded_formulas(type), operand_samples(type, 1000));
}

// LLVM shrinks a lone float operation between conversions to one on halves, if it can see them.
TEST_CASE("a kernel may hold a single operation") {
  for (const Scalar& type : float_types())
    check_formulas(type, 1, {{"fmin(x, y)", 0, IS(std::fmin(x, y)), false, false}},
                   operand_samples(type, 10));
}

TEST_CASE("results that OpenCL spells out are exact") {
  const std::vector<Formula> formulas = {
      {"cos(x)", 0, IS(1)},         {"cosh(x)", 0, IS(1)},          {"cospi(x)", 0, IS(1)},
      {"exp(x)", 0, IS(1)},         {"exp2(x)", 0, IS(1)},          {"exp10(x)", 0, IS(1)},
      {"erfc(x)", 0, IS(1)},        {"pow(-y, z)", 0, IS(1)},       {"tanh(z)", 0, IS(1)},
      {"erf(z)", 0, IS(1)},         {"expm1(-z)", 0, IS(-1)},       {"atanpi(z)", 0, IS(0.5)},
      {"atan2pi(x, -y)", 0, IS(1)}, {"atan2pi(z, z)", 0, IS(0.25)}, {"atan2pi(z, -z)", 0, IS(0.75)},
      {"pow(y, z)", 0, IS(1)},      {"pow(y, y / 3)", 0, IS(1)},    {"pow(y * 7, x)", 0, IS(1)}};
  for (const Scalar& type : float_types())
    check_formulas(type, 1, formulas, {{0, 1, HUGE_VALL, 0}});
}

TEST_CASE("math works on vectors") {
  const Scalar type = float_types().front();
  check_formulas(type, 3, expanded_formulas(type), operand_samples(type, 100));
  check_formulas(type, 3,
                 {{"sin(x)", 4, IS(std::sin(x))},
                  {"rootn(x, n)", 16, IS(rootn(x, n))},
                  {"remquo(x, y, &e), e", 0, IS(quotient_bits(x, y)), true}},
                 operand_samples(type, 100));
}

TEST_CASE("half_, native_ and relaxed math are accurate on ordinary arguments") {
  const Scalar type = float_types().front();
  std::vector<Operands> operands;
  for (int step = 1; step <= 200; ++step)
    operands.push_back({type.round(step * 0.0071L), type.round(step * 0.03L - 3), 0, 0});
  const std::vector<Formula> functions = {
      {"cos(x)", 8192, IS(std::cos(x))},        {"sin(y)", 8192, IS(std::sin(y))},
      {"tan(x)", 8192, IS(std::tan(x))},        {"exp(y)", 8192, IS(std::exp(y))},
      {"exp2(y)", 8192, IS(std::exp2(y))},      {"exp10(y)", 8192, IS(std::pow(10.0L, y))},
      {"log(x)", 8192, IS(std::log(x))},        {"log2(x)", 8192, IS(std::log2(x))},
      {"log10(x)", 8192, IS(std::log10(x))},    {"sqrt(x)", 8192, IS(std::sqrt(x))},
      {"rsqrt(x)", 8192, IS(1 / std::sqrt(x))}, {"powr(x, y)", 8192, IS(std::pow(x, y))}};
  std::vector<Formula> formulas = {{"native_divide(y, x)", 8192, IS(y / x)},
                                   {"half_recip(x)", 8192, IS(1 / x)},
                                   {"pow(-x, 3.0f)", 8192, IS(-x * x * x)}};
  for (const char* prefix : {"", "half_", "native_"})
    for (const Formula& function : functions)
      formulas.push_back({prefix + function.expression, function.ulps, function.reference});
  check_formulas(type, 1, formulas, operands, "-cl-fast-relaxed-math");
}

TEST_CASE("geometric functions neither overflow nor underflow on the way") {
  const auto length = [](Real x, Real y, Real z) { return std::sqrt(x * x + y * y + z * z); };
  const auto direction = [=](Real x, Real y, Real z) -> Real {
    const Real size = length(x, y, z);
    if (!std::isinf(size)) return size == 0 ? x : x / size;
    return std::copysign(std::isinf(x), x) / length(std::isinf(x), std::isinf(y), std::isinf(z));
  };
  for (const Scalar& type : float_types()) {
    const std::string vector = "(" + type.name + "3)";
    check_formulas(
        type, 1,
        {{"length(" + vector + "(x, y, z))", 4, IS(length(x, y, z))},
         {"distance(" + vector + "(x, y, 0), " + vector + "(0, 0, z))", 8, IS(length(x, y, z))},
         {"length(x)", 0, IS(std::fabs(x))},
         {"normalize(" + vector + "(x, y, z)).x", 5, IS(direction(x, y, z))}},
        operand_samples(type, 300));
  }
}

TEST_CASE("interpolation, cross products and the fast geometric functions") {
  std::vector<Operands> operands;
  for (int step = 0; step < 40; ++step) operands.push_back({step / 8.0L - 1, step + 2.0L, 0.25, 0});
  const auto smooth = [](Real t) { return t * t * (3 - 2 * t); };
  check_formulas(float_types().front(), 1,
                 {{"mix(x, y, z)", 0, IS(x + (y - x) * z)},
                  {"mad(x, y, z)", 0, IS(x * y + z)},
                  {"smoothstep(0.0f, 2.0f, x)", 0, IS(smooth(std::clamp(x / 2, 0.0L, 1.0L)))},
                  {"max(x, z) - min(x, z)", 0, IS(std::fabs(x - z))},
                  {"dot(cross((float4)(x, y, z, 5), (float4)(1, 2, 4, 6)), (float4)(1, 8, 64, 9))",
                   0, IS((4 * y - 2 * z) + 8 * (z - 4 * x) + 64 * (2 * x - y))},
                  {"fast_length((float2)(x, y))", 8192, IS(std::hypot(x, y))},
                  {"fast_normalize((float2)(x, y)).y", 8192, IS(y / std::hypot(x, y))},
                  {"nan((uint)n)", 0, IS(NAN)}},
                 operands);
}

}  // namespace indium::test
