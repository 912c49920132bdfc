// Arithmetic that the GPUs' compilers get wrong when left to themselves.
#include <bit>
#include <cmath>
#include <numbers>

#include "tests/api/fixture.hpp"
#include "tests/support/random.hpp"

namespace indium::test {
namespace {

double nearest_half(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int unit = std::max(std::ilogb(x), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(x, -unit)), unit);
  return std::abs(rounded) > 65504 ? std::copysign(INFINITY, x) : rounded;
}

// Counts those that differ in more than which NaN they are.
template <typename T, typename Formula>
size_t count_wrong(const std::vector<T>& found, const Formula& formula) {
  size_t wrong = 0;
  for (size_t index = 0; index < found.size(); ++index) {
    const T right = formula(index);
    wrong += std::isnan(right)
                 ? !std::isnan(found[index])
                 : right != found[index] || std::signbit(right) != std::signbit(found[index]);
  }
  return wrong;
}

// Random bits, with subnormals, squares and the special values among them.
template <typename T, typename Bits>
std::vector<T> awkward_values() {
  std::vector<T> values = {0, -T{0}, INFINITY, -INFINITY, NAN, std::numeric_limits<T>::max()};
  Random random(1);
  for (int index = 0; index < 4000; ++index) {
    const auto bits = static_cast<Bits>(random.next());
    values.insert(values.end(), {std::bit_cast<T>(bits), std::bit_cast<T>(Bits{bits >> 12}),
                                 static_cast<T>(index * index)});
  }
  return values;
}

// Computes each expression of `x` in a kernel of its own, and compares the sign of a zero too.
template <typename T>
void check_values(const std::string& type, T x,
                  std::initializer_list<std::pair<std::string, T>> cases) {
  std::string source =
      supports("cl_khr_fp16") ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "";
  for (int index = 0; const auto& [expression, answer] : cases)
    source += "kernel void k" + std::to_string(index++) +
              "(global T* p) { p += get_global_id(0); T x = *p; *p = " + expression + "; }\n";
  const Program program(source, "-DT=" + type);
  for (int index = 0; const auto& one : cases) {
    const Buffer<T> data(std::vector<T>{x});
    program.run(("k" + std::to_string(index++)).c_str(), {{1}}, data);
    CAPTURE(type, x, one.first, data.read()[0]);
    CHECK(count_wrong(data.read(), [&](size_t) { return one.second; }) == 0);
  }
}

}  // namespace

TEST_CASE("a 64-bit division of words that a float cannot hold is exact") {
  const std::vector<uint32_t> words = {(1U << 24) + 1, 123456789, 0x7fffffff, 0xfffffff1};
  const Buffer<uint64_t> out(words.size());
  Program(R"(kernel void divide(global const uint* in, global ulong* out) {
    uint x = in[get_global_id(0)];
    out[get_global_id(0)] = x / ((get_global_id(0) & 15) + 1);
  })")
      .run("divide", {{words.size()}}, Buffer<uint32_t>(words), out);
  CHECK(out.read() == std::vector<uint64_t>{words[0], words[1] / 2, words[2] / 3, words[3] / 4});
}

TEST_CASE("a value outlives the high half of its operand when registers run out") {
  std::string loads, stores;
  for (int index = 0; index < 300; ++index) {
    loads += "uint v" + std::to_string(index) + " = words[id];";
    stores += "words[1] = v" + std::to_string(index) + ";";
  }
  constexpr uint64_t x = 0x0123456789abcdef;
  const Buffer<uint64_t> data(std::vector<uint64_t>{x, 0});
  Program(R"(kernel void k(global volatile ulong* data, global volatile uint* words) {
    size_t id = get_global_id(0);
    ulong x = data[id] + words[id], y = x << 3;
    data[id] = y;)" +
          loads + stores + "data[id + 1] = y; words[1] = (uint)x; }")
      .run("k", {{1}}, data, Buffer<uint32_t>(std::vector<uint32_t>{0, 0}));
  CHECK(data.read() == std::vector<uint64_t>{x << 3, x << 3});
}

TEST_CASE("divisions of narrow values that were widened are exact") {
  const Ints values = {-32768, -129, -128, -7, -1, 1, 3, 127, 32767, 8388605, 8388607, INT32_MIN};
  const size_t count = values.size();
  const Buffer<int64_t> out(7 * count * count);
  Program(R"(kernel void divide(global const int* in, global long* out) {
    int a = in[get_global_id(0)], b = in[get_global_id(1)];
    out += 7 * get_global_linear_id();
    out[0] = (uint)(short)a / ((b & 15) + 1u);
    out[1] = (ulong)a % 1001;
    out[2] = (ulong)a / (ushort)(b | 1);
    out[3] = (char)a / (char)(b | 1);
    out[4] = (long)a / b;
    out[5] = (a & 0x7fffff) / (b & 0x7fffff | 1);
    out[6] = ((char)a >> 4) / ((char)b >> 4 | 1);
  })",
          "-cl-std=CL3.0")
      .run("divide", {{count, count}}, Buffer<int>(values), out);
  std::vector<int64_t> expected;
  for (const int b : values) {
    for (const int a : values) {
      const auto wide = static_cast<uint64_t>(a);
      expected.insert(expected.end(),
                      {static_cast<uint32_t>(static_cast<int16_t>(a)) / ((b & 15) + 1U),
                       static_cast<int64_t>(wide % 1001),
                       static_cast<int64_t>(wide / static_cast<uint16_t>(b | 1)),
                       static_cast<int8_t>(a) / static_cast<int8_t>(b | 1), int64_t{a} / b,
                       (a & 0x7fffff) / ((b & 0x7fffff) | 1),
                       (static_cast<int8_t>(a) >> 4) / (static_cast<int8_t>(b) >> 4 | 1)});
    }
  }
  CHECK(out.read() == expected);
}

TEST_CASE("unsigned products of small negative values are exact") {
  const Ints values = {-8388608, -32768, -129, -2, -1, 0, 1, 8, 127, 10847, 8388607, INT32_MIN};
  const size_t count = values.size();
  const Buffer<uint64_t> out(8 * count * count);
  Program(R"(kernel void multiply(global const volatile int* in, global ulong* out) {
    #define A in[get_global_id(0)]
    #define B in[get_global_id(1)]
    out += 8 * get_global_linear_id();
    out[0] = (ulong)(uint)(short)A * (uint)(short)B;
    out[1] = mul_hi((uint)max((short)A, (short)B), ~0U);
    out[2] = mul_hi(A & 15UL, ~0UL);
    out[3] = mul_hi((long)(short)A, (long)(char)B);
    out[4] = mul_hi((ulong)(short)A, (ulong)(B & 7));
    out[5] = ((ulong)B << 32 | (uint)(short)A) * (uchar)B;
    vstore2(convert_ulong2((uint2)((short)A, (char)A)) * (ulong2)(0xfffffff0, 77), 3, out);
  })",
          "-cl-std=CL3.0")
      .run("multiply", {{count, count}}, Buffer<int>(values), out);
  const auto word = [](int value) -> uint64_t { return static_cast<uint32_t>(value); };
  std::vector<uint64_t> expected;
  for (const int b : values) {
    for (const int a : values) {
      const int short_a = static_cast<int16_t>(a);
      const int short_b = static_cast<int16_t>(b);
      const auto high_of_negated = [](uint64_t x) { return x == 0 ? 0 : x - 1; };
      expected.insert(
          expected.end(),
          {word(short_a) * word(short_b), high_of_negated(word(std::max(short_a, short_b))),
           high_of_negated(a & 15), short_a * static_cast<int8_t>(b) < 0 ? UINT64_MAX : 0,
           short_a < 0 ? high_of_negated(b & 7) : 0, (word(b) << 32 | word(short_a)) * (b & 255),
           word(short_a) * 0xfffffff0, word(static_cast<int8_t>(a)) * 77});
    }
  }
  CHECK(out.read() == expected);
}

TEST_CASE("long shifts that amount to rotations take their counts modulo 64") {
  constexpr uint64_t x = 0x8123456789abcdee;
  const Ints counts = {0, 1, 31, 32, 63, 64, 65, 200, -1, -64, INT32_MIN + 5};
  const Buffer<uint64_t> out(5 * counts.size());
  Program(R"(kernel void turn(global const int* counts, ulong x, global ulong* out) {
    int n = counts[get_global_id(0)];
    out += 5 * get_global_id(0);
    out[0] = ~(1UL << n);
    out[1] = x & ~(1UL << (n + 1));
    out[2] = x << (n + 2) | x >> -(n + 2);
    out[3] = x >> (n + 3) | x << -(n + 3);
    out[4] = rotate(x, (ulong)n + 4);
  })")
      .run("turn", {{counts.size()}}, Buffer<int>(counts), x, out);
  std::vector<uint64_t> expected;
  for (const int n : counts)
    expected.insert(expected.end(),
                    {std::rotl(~uint64_t{1}, n), x & std::rotl(~uint64_t{1}, n + 1),
                     std::rotl(x, n + 2), std::rotr(x, n + 3), std::rotl(x, n + 4)});
  CHECK(out.read() == expected);
}

TEST_CASE("masked arithmetic shifts of longs keep their sign bits") {
  const std::vector<int64_t> values = {INT64_MIN, -(int64_t{1} << 50) - 3, -259, -8, -1, 0, 259};
  const Buffer<int64_t> out(4 * values.size());
  Program(R"(kernel void shift(global const volatile long* in, global long4* out) {
    size_t i = get_global_id(0);
    out[i] = (long4)(in[i] / 8, in[i] % 4, (uint)(in[i] >> 49), (uint)((ulong)in[i] >> 49));
    out[i].w += rhadd(in[i] >> 63 & -2L, 11L);
  })")
      .run("shift", {{values.size()}}, Buffer<int64_t>(values), out);
  std::vector<int64_t> expected;
  for (const int64_t x : values)
    expected.insert(expected.end(),
                    {x / 8, x % 4, x >> 49 & UINT32_MAX, (x >> 49 & 0x7fff) + (x < 0 ? 5 : 6)});
  CHECK(out.read() == expected);
}

TEST_CASE("the least integers wrap when they are negated") {
  const Buffer<int> data({INT16_MIN, INT16_MIN, INT16_MIN, INT16_MIN, INT32_MIN, INT32_MIN});
  Program(R"(kernel void negate(global volatile int* p) {
    p[0] = (short)-(short)p[0];
    p[1] = (short)abs((short)p[1]);
    p[2] = sub_sat((short)0, (short)p[2]);
    p[3] = sub_sat((short)15, (short)-(short)p[3]);
    p[4] = add_sat(p[0], (int)abs(p[4]));
    p[5] = add_sat((long)p[0], (long)abs(upsample(p[5], p[4] & 1u))) >> 32;
  })")
      .run("negate", {{1}}, data);
  CHECK(data.read() == Ints{INT16_MIN, INT16_MIN, INT16_MAX, INT16_MAX, INT32_MIN, INT32_MIN});
}

TEST_CASE("negations keep their signs in chains of minima and maxima, and under shifts") {
  const Buffer<int64_t> out(5);
  Program(R"(kernel void negate(global const volatile ulong* in, global ulong* out) {
    in += get_global_id(0);
    out[0] = max(max((int)in[0], -(int)in[1]), (int)in[2]);
    out[1] = min(min((int)in[0], -(int)in[2]), (int)in[2]);
    out[2] = max((int)abs((int)in[1]), (int)in[2]);
    out[3] = (-(int)in[0] >> 2) + (int)in[2];
    int most = in[0];
    for (int i = 0; i < 3; ++i) most = max(most, -(int)in[i]);
    out[4] = most;
  })")
      .run("negate", {{1}}, Buffer<int64_t>({5, -9, 7}), out);
  CHECK(out.read() == std::vector<int64_t>{9, -7, 9, 5, 9});
}

TEST_CASE("widening shifts and products by the narrow type's top bit keep their signs") {
  const Buffer<int64_t> out(4);
  Program(R"(kernel void widen(global const volatile int* in, short s, short t, global long* out) {
    out[0] = (long)*in << 31;
    out[1] = (long)*in * INT_MIN;
    out[2] = (uint)(s << 15);
    out[3] = (uint)(t * SHRT_MIN);
  })")
      .run("widen", {{1}}, Buffer<int>(Ints{3}), int16_t{3}, int16_t{-3}, out);
  CHECK(out.read() == std::vector<int64_t>{3LL << 31, -(3LL << 31), 3 << 15, 3 << 15});
}

TEST_CASE("a narrow minimum compares equal to its bound") {
  const Buffer<int> data({0, 223, 224, 234});
  Program(R"(kernel void divide(global int* p) {
    p += get_global_id(0);
    uchar sum = add_sat((uchar)*p, (uchar)31);
    *p = (uchar)254 / (uchar)(sum == 255 ? 3 : sum);
  })")
      .run("divide", {{4}}, data);
  CHECK(data.read() == Ints{8, 1, 84, 84});
}

TEST_CASE("narrow results are cut back before they are widened") {
  const Buffer<int64_t> data({-128, INT16_MIN, INT16_MIN, 65535, 65535, 1000, -128, -128});
  Program(R"(kernel void widen(global volatile long* p) {
    p += get_global_id(0);
    p[0] = (char)abs((char)p[0]);
    p[1] = (short)-p[1];
    p[2] = (short)((short)p[2] * 65535u);
    p[3] = add_sat(mul_hi((ushort)p[3], (ushort)65280), (ushort)(p[3] & 29582));
    p[4] = mul_hi((ushort)p[4], (ushort)p[4]) >> 15;
    uint x = p[5];
    p[5] = (int)(-(uint)(short)x - (5 - x * 7));
    p[6] = (char)((char)((char)p[6] + (char)-1) ^ (char)-1);
    p[7] = convert_long2(~((char2)((char)p[7]) - (char)1)).x;
  })")
      .run("widen", {{1}}, data);
  CHECK(data.read() ==
        std::vector<int64_t>{-128, INT16_MIN, INT16_MIN, 65535, 1, 5995, -128, -128});
}

TEST_CASE("the least long and constants with high bits keep their values") {
  const Buffer<int64_t> data({INT64_MIN, int64_t{1} << 31, 1 << 30, INT64_MIN, INT64_MIN});
  Program(R"(kernel void edges(global volatile long* p) {
    p += get_global_id(0);
    p[0] = sub_sat(p[0], 255L);
    p[1] = rhadd(p[1] << 1, 1L << 32);
    p[2] = rhadd((uint)p[2] << 1, 1u << 31);
    long x = p[3], y = p[4];
    p[3] = mul_hi(x, x);
    p[4] = mad_sat(mul_hi(y, y), -4L, 5L);
  })")
      .run("edges", {{1}}, data);
  CHECK(data.read() == std::vector<int64_t>{INT64_MIN, 1LL << 32, 1LL << 31, 1LL << 62, INT64_MIN});
}

TEST_CASE("shifts that keep one bit are zero for even numbers") {
  const Buffer<int64_t> data({-2, -2, -2, 64});
  Program(R"(kernel void keep(global volatile long* p) {
    p += get_global_id(0);
    int a = (uint)min((int)p[0], (int)p[3]) << 31;
    p[0] = a == 0 || a == -1 ? 3 : a;
    int b = (uint)min((int)p[1], (int)p[3]) * 0x80000000u;
    p[1] = b == 0 || b == -1 ? 3 : b;
    long c = (ulong)min(p[2], p[3]) << 63;
    p[2] = c == 0 || c == -1 ? 3 : c;
  })")
      .run("keep", {{1}}, data);
  CHECK(data.read() == std::vector<int64_t>{3, 3, 3, 64});
}

TEST_CASE("the sum of two least longs saturates downwards") {
  const Buffer<int64_t> data({INT64_MIN, INT64_MIN});
  Program("kernel void add(global long2* p) { p += get_global_id(0); p->x = add_sat(p->x, p->y); }")
      .run("add", {{1}}, data);
  CHECK(data.read()[0] == INT64_MIN);
}

TEST_CASE("functions of floats keep the sign of a zero") {
  check_values("float", -0.0F,
               {{"sin(x)", -0.0F},
                {"sinpi(x)", -0.0F},
                {"sinpi(1 - x)", 0.0F},
                {"atan(x)", -0.0F},
                {"asinh(x)", -0.0F},
                {"expm1(x)", -0.0F},
                {"atan2(x, 1)", -0.0F},
                {"atan2(x, -1)", -std::numbers::pi_v<float>}});
}

TEST_CASE("functions of doubles keep the sign of a zero") {
  SKIP_UNLESS(supports("cl_khr_fp64"));
  check_values("double", -0.0,
               {{"sin(x)", -0.0},
                {"sinpi(x)", -0.0},
                {"sinpi(1 - x)", 0.0},
                {"atan(x)", -0.0},
                {"asinh(x)", -0.0},
                {"expm1(x)", -0.0},
                {"floor(x)", -0.0},
                {"ceil(x - 0.5)", -0.0},
                {"fabs((double)(float)x)", 0.0}});
}

TEST_CASE("sums with zero and powers that underflow give the right zero") {
  check_values("float", 0.0F,
               {{"0.0f - x", 0.0F},
                {"-x + 0.0f", 0.0F},
                {"fma(x, -1.0f, 0.0f)", 0.0F},
                {"pow(x - 2, x - 151)", -0.0F},
                {"pow(x - 2, x - 152)", 0.0F}});
}

TEST_CASE("functions of halves keep the sign of a zero") {
  SKIP_UNLESS(supports("cl_khr_fp16"));
  check_values(
      "float", -0.0F,
      {{"radians((half)x)", -0.0F}, {"asinh((half)x)", -0.0F}, {"fabs((float)(half)x)", 0.0F}});
}

TEST_CASE("the gamma function of doubles is accurate at both ends") {
  SKIP_UNLESS(supports("cl_khr_fp64"));
  const std::vector<double> values = {171.5, 1e-300, -1e-300, -170.5};
  const Buffer<double> data(values);
  Program("kernel void f(global double* p) { p += get_global_id(0); *p = tgamma(*p); }")
      .run("f", {{values.size()}}, data);
  for (size_t index = 0; const double found : data.read())
    CHECK(std::abs(found / std::tgamma(values[index++]) - 1) < 1e-14);
}

TEST_CASE("square roots are correctly rounded") {
  const auto wrong_roots = [](const auto& values, const std::string& type) {
    const Buffer buffer(values);
    Program("kernel void root(global T* p) { p += get_global_id(0); *p = sqrt(*p); }",
            "-cl-fp32-correctly-rounded-divide-sqrt -DT=" + type)
        .run("root", {{values.size()}}, buffer);
    return count_wrong(buffer.read(), [&](size_t index) { return std::sqrt(values[index]); });
  };
  std::vector<float> floats = awkward_values<float, uint32_t>();
  if (!supports("CL_FP_DENORM"))
    std::erase_if(floats, [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; });
  CHECK(wrong_roots(floats, "float") == 0);
  if (supports("cl_khr_fp64"))
    CHECK(wrong_roots(awkward_values<double, uint64_t>(), "double") == 0);
}

TEST_CASE("quotients and square roots of halves are correctly rounded") {
  SKIP_UNLESS(supports("cl_khr_fp16"));
  const Buffer<float> out(4 << 16);
  Program(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void divide(global float4* out) {
      uint i = get_global_id(0);
      half a = as_half((ushort)i), b = as_half((ushort)(i % 64 == 0 ? i << 4 : i * 40503 >> 3));
      out[i] = (float4)(a, b, a / b, sqrt(a));
    })")
      .run("divide", {{1 << 16}}, out);
  const std::vector<float> found = out.read();
  CHECK(count_wrong(found, [&](size_t index) {
          const double a = found[index / 4 * 4];
          const double b = found[index / 4 * 4 + 1];
          return nearest_half(std::array{a, b, a / b, std::sqrt(a)}[index % 4]);
        }) == 0);
}

TEST_CASE("where subnormals may be flushed, quotients of large and small floats stay exact") {
  const Buffer<float> data({0x1.8p-120F, 0x1.4p-125F, 0x1.8p120F, 0x1.4p127F, 0x1p-140F, 1});
  const std::vector<float> in = data.read();
  Program("kernel void divide(global float2* p) { p += get_global_id(0); p->x /= p->y; }",
          "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt")
      .run("divide", {{3}}, data);
  const std::vector<float> out = data.read();
  CHECK(out[0] == in[0] / in[1]);
  CHECK(out[2] == in[2] / in[3]);
  CHECK((out[4] == 0 || out[4] == in[4]));
}

TEST_CASE("a choice between constants keeps the sign of its zero") {
  check_values<float>("float", 1,
                      {{"x < 0 ? -1.f : 0.f", 0.F},
                       {"x > 0 ? 0.f : -1.f", 0.F},
                       {"x < 0 ? 1.f : -0.f", -0.F},
                       {"(float)-(x < 0)", 0.F},
                       {"0.f - (float)(x < 1)", 0.F},
                       {"as_float(x < 0 ? 0xbf800000 : 0)", 0.F},
                       {"x > 2 ? 1.f : x < 0 ? -1.f : 0.f", 0.F}});
  check_values<float>("float", 0, {{"(float)(x < x) - x", 0.F}});
}

TEST_CASE("a NaN is neither above nor below zero") {
  check_values<float>("float", NAN,
                      {{"(x > 0) - (x < 0)", 0.F}, {"(float)(x > 0) - (float)(x < 0)", 0.F}});
}

TEST_CASE("floats of every size become longs, and back") {
  std::vector<float> values = {0, 0.5F, -0.5F, -0x1p63F};
  for (int exponent = 0; exponent < 63; ++exponent)
    for (const float fraction : {1.F, -1.F, 0x1.fffffep0F, -0x1.234566p0F})
      values.push_back(std::ldexp(fraction, exponent));
  const Buffer<int64_t> out(3 * values.size());
  Program(R"(kernel void convert(global const float* in, global long* out) {
    float x = in[get_global_id(0)];
    out += 3 * get_global_id(0);
    out[0] = (long)x;
    out[1] = (ulong)fabs(x);
    out[2] = as_uint((float)((long)x | get_global_id(0)));
  })")
      .run("convert", {{values.size()}}, Buffer<float>(values), out);
  std::vector<int64_t> expected;
  for (uint64_t index = 0; const float x : values) {
    const auto whole = static_cast<int64_t>(x);
    expected.insert(expected.end(),
                    {whole, static_cast<int64_t>(static_cast<uint64_t>(std::abs(x))),
                     std::bit_cast<uint32_t>(static_cast<float>(whole | index++))});
  }
  CHECK(out.read() == expected);
}

TEST_CASE("exact quotients and fused sums of floats are correctly rounded") {
  std::vector<float> in = awkward_values<float, uint32_t>();
  const auto flushed = [keeps = supports("CL_FP_DENORM")](float x) {
    return !keeps && std::fpclassify(x) == FP_SUBNORMAL;
  };
  std::erase_if(in, flushed);
  const size_t count = in.size() - 1;
  const Buffer<float> quotients(count), sums(count);
  Program(R"(kernel void k(global const float* in, global float* quotients, global float* sums) {
    size_t i = get_global_id(0);
    quotients[i] = in[i] / in[i + 1];
    sums[i] = fma(in[i], in[i + 1], -(in[i] * in[i + 1]));
  })",
          "-cl-fp32-correctly-rounded-divide-sqrt")
      .run("k", {{count}}, Buffer<float>(in), quotients, sums);
  const auto check = [&](const std::vector<float>& found, const auto& formula) {
    CHECK(count_wrong(found, [&](size_t i) {
            const float right = formula(in[i], in[i + 1]);
            return flushed(right) || flushed(in[i] * in[i + 1]) ? found[i] : right;
          }) == 0);
  };
  check(quotients.read(), [](float a, float b) { return a / b; });
  check(sums.read(), [](float a, float b) { return std::fma(a, b, -(a * b)); });
}

}  // namespace indium::test
