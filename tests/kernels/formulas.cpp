#include "tests/kernels/formulas.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>

#include "tests/support/opencl.hpp"
#include "tests/support/random.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

uint64_t low_bits(uint64_t value, int count) { return value << (64 - count) >> (64 - count); }

std::string unsigned_name(int bits) {
  for (const Scalar& type : integer_types())
    if (type.bits == bits && !type.is_signed) return type.name;
  return "";
}

// Declares `bits`, which gives the pattern of a scalar of any type.
std::string preamble() {
  std::string text;
  if (supports("cl_khr_fp16")) text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  for (const auto& types : {integer_types(), float_types()})
    for (const Scalar& type : types)
      text += concat("ulong __attribute__((overloadable)) bits(", type.name, " v) { return as_",
                     unsigned_name(type.bits), "(v); }\n");
  return text;
}

std::vector<Real> awkward_magnitudes(const Scalar& type) {
  if (!type.is_float()) {
    const Real top = type.highest();
    return {0, 1, 2, 7, 100, top, top - 1, std::floor(top / 2), std::ceil(top / 2), top + 1};
  }
  const Real tiny = type.ulp(0);
  const Real normal = std::ldexp(tiny, type.precision - 1);
  const Real overflow = std::log(type.highest());
  const Real whole = std::ldexp(1.0L, type.precision - 1);
  return {0,
          tiny,
          3 * tiny,
          normal - tiny,
          normal,
          0.25,
          0.5 - type.ulp(0.4),
          0.5,
          1 - type.ulp(0.9),
          1,
          1 + type.ulp(1),
          1.5,
          2,
          2.5,
          3,
          10,
          overflow - type.ulp(overflow),
          overflow + 0.5,
          whole - 0.5,
          whole + 1,
          std::sqrt(type.highest()) * 2,
          type.highest(),
          HUGE_VALL,
          NAN};
}

}  // namespace

Real Scalar::highest() const {
  if (is_float()) return std::ldexp(2 - std::ldexp(1.0L, 1 - precision), max_exponent());
  return std::ldexp(1.0L, is_signed ? bits - 1 : bits) - 1;
}

Real Scalar::lowest() const {
  if (is_float()) return -highest();
  return is_signed ? -highest() - 1 : 0;
}

Real Scalar::value(uint64_t pattern) const {
  const bool negative = is_signed && (pattern >> (bits - 1) & 1) != 0;
  if (!is_float()) return low_bits(pattern, bits) - (negative ? std::ldexp(1.0L, bits) : 0);
  const int field = static_cast<int>(low_bits(pattern, bits - 1) >> (precision - 1));
  const Real fraction = std::ldexp(Real(low_bits(pattern, precision - 1)), 1 - precision);
  Real magnitude = std::ldexp(fraction + (field != 0 ? 1 : 0), std::max(field, 1) - max_exponent());
  if (field > 2 * max_exponent()) magnitude = fraction == 0 ? HUGE_VALL : NAN;
  return negative ? -magnitude : magnitude;
}

uint64_t Scalar::pattern(Real value) const {
  const Real magnitude = std::fabs(value);
  if (!is_float()) return low_bits(value < 0 ? 0 - uint64_t(magnitude) : uint64_t(magnitude), bits);
  const uint64_t sign = uint64_t{std::signbit(value)} << (bits - 1);
  const uint64_t infinity = (2 * uint64_t(max_exponent()) + 1) << (precision - 1);
  if (std::isnan(value)) return infinity | uint64_t{1} << (precision - 2);
  if (std::isinf(value)) return sign | infinity;
  const uint64_t binades = std::ilogb(ulp(value)) - std::ilogb(ulp(0));
  return sign | ((binades << (precision - 1)) + uint64_t(magnitude / ulp(value)));
}

Real Scalar::ulp(Real value) const {
  if (!is_float()) return 1;
  return std::ldexp(
      1.0L, std::clamp(std::ilogb(value), 1 - max_exponent(), max_exponent()) + 1 - precision);
}

Real Scalar::round(Real value, Rounding rounding) const {
  if (!std::isfinite(value)) return value;
  const Real steps = value / ulp(value);
  const Real choices[] = {std::nearbyint(steps), std::trunc(steps), std::ceil(steps),
                          std::floor(steps)};
  const Real rounded = choices[static_cast<int>(rounding)] * ulp(value);
  if (!is_float() || std::fabs(rounded) <= highest()) return rounded;
  const bool outward =
      rounding == Rounding::NearestEven || rounding == (value > 0 ? Rounding::Up : Rounding::Down);
  return std::copysign(outward ? HUGE_VALL : highest(), value);
}

std::vector<Real> Scalar::samples(size_t random_count) const {
  std::vector<Real> values;
  for (const Real magnitude : awkward_magnitudes(*this))
    for (const Real signed_value : {magnitude, -magnitude})
      if (is_float() || (signed_value >= lowest() && signed_value <= highest()))
        values.push_back(value(pattern(round(signed_value))));
  Random generator(bits);
  for (size_t index = 0; index < random_count; ++index) {
    const uint64_t random = generator.next();
    const int scale = static_cast<int>(generator.next() % 12);
    // Every other one is of a size that programs use.
    const Real modest = std::ldexp(Real(static_cast<int64_t>(random)), scale - 67);
    values.push_back(value(index % 2 == 0 ? random : pattern(round(modest))));
  }
  return values;
}

std::vector<Scalar> integer_types() {
  return {{"char", 8, true}, {"uchar", 8, false}, {"short", 16, true}, {"ushort", 16, false},
          {"int", 32, true}, {"uint", 32, false}, {"long", 64, true},  {"ulong", 64, false}};
}

std::vector<Scalar> float_types() {
  std::vector<Scalar> types = {{"float", 32, true, 24}};
  if (supports("cl_khr_fp64")) types.push_back({"double", 64, true, 53});
  if (supports("cl_khr_fp16")) types.push_back({"half", 16, true, 11});
  return types;
}

std::vector<Operands> operand_samples(const Scalar& type, size_t random_count) {
  constexpr int counts[] = {0,  1,   -1,   2,    -2,       3,         -3,      5,      24,
                            -9, 130, -150, 2000, 16777217, -16777301, INT_MAX, INT_MIN};
  const std::vector<Real> values = type.samples(random_count);
  const size_t awkward = values.size() - random_count;
  std::vector<Operands> operands;
  Random generator(1);
  const auto any = [&] { return generator.pick(values); };
  for (size_t x = 0; x < awkward; ++x)
    for (size_t y = 0; y < awkward; ++y)
      operands.push_back({values[x], values[y], any(), counts[y % std::size(counts)]});
  for (size_t x = awkward; x < values.size(); ++x)
    operands.push_back({values[x], any(), any(), counts[x % std::size(counts)]});
  return operands;
}

std::vector<std::vector<uint64_t>> evaluate(const Scalar& type, unsigned lanes,
                                            const std::vector<std::string>& expressions,
                                            const std::vector<Operands>& operands,
                                            const std::string& options) {
  const std::string suffix = lanes > 1 ? std::to_string(lanes) : "";
  const std::string lane = lanes > 1 ? ".s1" : "";
  std::string source = concat(preamble(), "typedef ", type.name, suffix, " T;\n",
                              "kernel void run(global const ulong4* in, global ulong* out) {\n",
                              "  size_t i = get_global_id(0), count = get_global_size(0);\n",
                              "  T x = 1, y = 1, z = 1, t;\n  int", suffix, " n = 1, e;\n  n", lane,
                              " = in[i].w;\n");
  for (const char name : {'x', 'y', 'z'})
    source += concat("  ", name, lane, " = as_", type.name, "((", unsigned_name(type.bits),
                     ")in[i].", name, ");\n");
  for (size_t index = 0; index < expressions.size(); ++index)
    source +=
        concat("  out[", index, " * count + i] = bits((", expressions[index], ")", lane, ");\n");

  std::vector<uint64_t> in;
  for (const Operands& set : operands)
    in.insert(in.end(),
              {type.pattern(set.x), type.pattern(set.y), type.pattern(set.z), uint64_t(set.n)});
  const Buffer<uint64_t> out(expressions.size() * operands.size());
  Program(source + "}\n", options).run("run", {{operands.size()}}, Buffer(in), out);

  const std::vector<uint64_t> all = out.read();
  std::vector<std::vector<uint64_t>> results;
  for (const uint64_t* at = all.data(); at != all.data() + all.size(); at += operands.size())
    results.emplace_back(at, at + operands.size());
  return results;
}

std::string describe(const Operands& operands, Real got, Real expected) {
  char text[256];
  std::snprintf(text, sizeof text, "x=%.20Lg y=%.20Lg z=%.20Lg n=%d gives %.20Lg, not %.20Lg",
                operands.x, operands.y, operands.z, operands.n, got, expected);
  return text;
}

}  // namespace indium::test
