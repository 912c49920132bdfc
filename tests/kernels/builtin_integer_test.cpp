// The integer built-ins and the conversions, against exact arithmetic on the host.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "tests/kernels/formulas.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

struct Formula {
  std::string expression;
  std::function<Wide(Wide x, Wide y, Wide z)> reference;
};

#define IS(reference)                                                                      \
  [=]([[maybe_unused]] Wide x, [[maybe_unused]] Wide y, [[maybe_unused]] Wide z) -> Wide { \
    return reference;                                                                      \
  }

std::vector<Formula> integer_formulas(const Scalar& type, unsigned lanes) {
  const int bits = type.bits;
  const auto saturate = [=](Wide x) {
    return std::clamp(x, Wide(type.lowest()), Wide(type.highest()));
  };
  const auto pattern = [=](Wide x) { return type.pattern(Real(x)); };
  const auto mul_hi = [=](Wide x, Wide y) { return Wide(UnsignedWide(x) * y >> bits); };
  const auto mad_sat = [=](Wide x, Wide y, Wide z) {
    const Real rough = Real(x) * Real(y);
    return saturate(std::fabs(rough) > 0x1p100L ? Wide(rough / 0x1p30L) : x * y + z);
  };
  const auto rotate = [=](uint64_t x, int count) {
    return Wide(UnsignedWide(x) << count | UnsignedWide(x) >> (bits - count));
  };
  return {
      {"abs(x)", IS(x < 0 ? -x : x)},
      {"abs_diff(x, y)", IS(x < y ? y - x : x - y)},
      {"add_sat(x, y)", IS(saturate(x + y))},
      {"sub_sat(x, y)", IS(saturate(x - y))},
      {"hadd(x, y)", IS((x + y) >> 1)},
      {"rhadd(x, y)", IS((x + y + 1) >> 1)},
      {"clamp(x, min(y, z), max(y, z))", IS(std::clamp(x, std::min(y, z), std::max(y, z)))},
      {"clz(x)", IS(bits - std::bit_width(pattern(x)))},
      {"ctz(x)", IS(std::min(bits, std::countr_zero(pattern(x))))},
      {"popcount(x)", IS(std::popcount(pattern(x)))},
      {"mul_hi(x, y)", IS(mul_hi(x, y))},
      {"mad_hi(x, y, z)", IS(mul_hi(x, y) + z)},
      {"mad_sat(x, y, z)", IS(mad_sat(x, y, z))},
      {"rotate(x, y)", IS(rotate(pattern(x), int(y & (bits - 1))))},
      {"bitselect(x, y, z)", IS((x & ~z) | (y & z))},
      {"select(x, y, z)", IS((lanes > 1 ? pattern(z) >> (bits - 1) : pattern(z)) != 0 ? y : x)},
  };
}

void check_formulas(const Scalar& type, unsigned lanes, const std::vector<Formula>& formulas,
                    int result_bits) {
  const std::vector<Operands> operands = operand_samples(type, 200);
  std::vector<std::string> expressions;
  for (const Formula& formula : formulas) expressions.push_back(formula.expression);
  const auto results = evaluate(type, lanes, expressions, operands, "-cl-std=CL3.0");
  for (size_t index = 0; index < formulas.size(); ++index) {
    std::string failure;
    for (size_t at = 0; at < operands.size() && failure.empty(); ++at) {
      const Operands& set = operands[at];
      const Wide exact = formulas[index].reference(Wide(set.x), Wide(set.y), Wide(set.z));
      const uint64_t expected = uint64_t(exact) & ~uint64_t{0} >> (64 - result_bits);
      if (results[index][at] != expected) failure = describe(set, results[index][at], expected);
    }
    INFO(type.name << " x " << lanes << ": " << expressions[index] << ": " << failure);
    CHECK(failure.empty());
  }
}

struct Conversion {
  Scalar to;
  bool saturate;
  Rounding rounding;

  // Whether `got` is right; any result is, where the value is out of range.
  bool allows(Real x, uint64_t got) const {
    Real exact = to.round(x, rounding);
    if (to.is_float()) return std::isnan(x) ? std::isnan(to.value(got)) : got == to.pattern(exact);
    if (saturate) exact = std::isnan(x) ? 0 : std::clamp(exact, to.lowest(), to.highest());
    return !(exact >= to.lowest() && exact <= to.highest()) || got == to.pattern(exact);
  }
};

std::vector<Scalar> all_types() {
  std::vector<Scalar> types = integer_types();
  for (const Scalar& type : float_types()) types.push_back(type);
  return types;
}

// Adds the values at and beside the limits and the rounding ties of every other type.
std::vector<Operands> conversion_samples(const Scalar& from) {
  std::vector<Real> values = from.samples(200);
  for (const Scalar& to : all_types())
    for (const Real near : {to.highest(), to.lowest(), Real(4097), Real(33554433), to.ulp(0)}) {
      const Real tie = to.round(near) + to.ulp(near) / 2;
      for (const Real x : {near, tie, tie - from.ulp(tie), tie + from.ulp(tie), -tie})
        if (x >= from.lowest() && x <= from.highest())
          values.push_back(from.value(from.pattern(from.round(x))));
    }
  std::vector<Operands> operands;
  for (const Real x : values) operands.push_back({x, 0, 0, 0});
  return operands;
}

}  // namespace

TEST_CASE("integer functions are exact") {
  for (const Scalar& type : integer_types()) {
    const unsigned lanes = type.bits == 16 ? 3 : 1;
    check_formulas(type, lanes, integer_formulas(type, lanes), type.bits);
  }
}

TEST_CASE("upsample and the 24-bit products") {
  const Scalar type{"int", 32, true};
  check_formulas(type, 1,
                 {{"upsample(x, (uint)y)", IS(x * (Wide{1} << 32) + (y & 0xffffffff))},
                  {"(long)mul24(x >> 8, y >> 8)", IS(int32_t((x >> 8) * (y >> 8)))},
                  {"(long)mad24(x >> 8, y >> 8, z)", IS(int32_t((x >> 8) * (y >> 8) + z))}},
                 64);
}

TEST_CASE("conversions round and saturate as asked") {
  constexpr const char* suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
  for (const Scalar& from : all_types()) {
    std::vector<Conversion> conversions;
    std::vector<std::string> expressions;
    for (const Scalar& to : all_types())
      for (int mode = 0; mode < (from.is_float() || to.is_float() ? 4 : 1); ++mode) {
        const bool saturate = !to.is_float() && mode != 2;
        conversions.push_back({to, saturate, static_cast<Rounding>(mode)});
        expressions.push_back(
            concat("convert_", to.name, saturate ? "_sat" : "", suffixes[mode], "(x)"));
      }
    std::vector<Operands> operands = conversion_samples(from);
    if (from.is_float() && from.bits == 32 && !test::supports("CL_FP_DENORM"))
      std::erase_if(operands, [](const Operands& each) {
        return std::fpclassify(static_cast<float>(each.x)) == FP_SUBNORMAL;
      });
    const auto results = evaluate(from, 1, expressions, operands);
    for (size_t index = 0; index < conversions.size(); ++index) {
      const Conversion& conversion = conversions[index];
      std::string failure;
      for (size_t at = 0; at < operands.size() && failure.empty(); ++at)
        if (!conversion.allows(operands[at].x, results[index][at]))
          failure = describe(operands[at], conversion.to.value(results[index][at]),
                             conversion.to.round(operands[at].x, conversion.rounding));
      INFO(from.name << ": " << expressions[index] << ": " << failure);
      CHECK(failure.empty());
    }
  }
}

TEST_CASE("vload and vstore touch only their own elements") {
  const Buffer<int> in({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  const Buffer<int> out(std::vector<int>(11, -1));
  Program(R"(kernel void run(global const int* in, global int* out) {
               size_t i = get_global_id(0);
               vstore3(vload3(i, in + 2).zyx, i, out + 1);
             })")
      .run("run", {{3}}, in, out);
  CHECK(out.read() == std::vector{-1, 4, 3, 2, 7, 6, 5, 10, 9, 8, -1});
}

TEST_CASE("half loads and stores round as asked, and the aligned ones pad three elements") {
  const Buffer<uint16_t> halves(12);
  const Buffer<float> values({1.0007f, -1.0007f, 1e6f, 0, 0, 0});
  Program(R"(kernel void run(global half* halves, global float* values) {
               float3 v = vload3(0, values);
               vstore_half3(v, 0, halves);
               vstorea_half3_rtz(v, 1, halves);
               vstore_half_rtp(v.y, 8, halves);
               vstore_half_rtn(v.y, 9, halves);
               vstore3(vloada_half3(1, halves), 1, values);
             })")
      .run("run", {{1}}, halves, values);
  CHECK(halves.read() == std::vector<uint16_t>{0x3c01, 0xbc01, 0x7c00, 0, 0x3c00, 0xbc00, 0x7bff, 0,
                                               0xbc00, 0xbc01, 0, 0});
  CHECK(values.read() == std::vector<float>{1.0007f, -1.0007f, 1e6f, 1, -1, 65504});
}

TEST_CASE("shuffles use the low bits of their masks") {
  const Buffer<uint32_t> masks({3, 0, 6, 9, 15, 4, 2, 1});
  const Buffer<int> out(16);
  Program(R"(kernel void run(global const uint4* masks, global int8* out) {
               size_t i = get_global_id(0);
               int4 a = shuffle2((int2)(13, 11), (int2)(12, 10), (uint4)(7, 1, 2, 4));
               prefetch(masks, 2);
               out[i] = (int8)(shuffle(a, masks[i]), shuffle2(a, a + 10, masks[i]));
             })")
      .run("run", {{2}}, masks, out);
  CHECK(out.read() == std::vector{13, 10, 12, 11, 13, 10, 22, 11, 13, 10, 12, 11, 23, 20, 12, 11});
}

}  // namespace indium::test
