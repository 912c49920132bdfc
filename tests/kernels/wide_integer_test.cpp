// Integers of 128 bits and of odd widths, against the host's __int128.
#include <bit>
#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"
#include "tests/support/random.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;
using Unsigned = unsigned __int128;
using Signed = __int128;

constexpr size_t count = 256;

// Carries and the corrections of a division need runs of ones and of zeros.
std::vector<Unsigned> operands(Random& random) {
  std::vector<Unsigned> values(count);
  for (Unsigned& value : values) {
    for (int digit = 0; digit < 4; ++digit)
      value =
          value << 32 | random.pick<uint32_t>({0, 1, 1U << 31, UINT32_MAX, UINT32_MAX >> 1,
                                               uint32_t(random.next()), uint32_t(random.next())});
    value >>= random.pick({0U, 0U, 64U, 65U, random.below(128)});
    if (random.one_in(4)) value = -value;
  }
  return values;
}

// The operands of one work-item, as the kernel sees them.
struct Case {
  Case(Unsigned x, Unsigned y, unsigned width)
      : width(width), a(wrap(x)), b(wrap(y)), n(unsigned(y) % width) {
    if (b == 0) b = 1;
    s = extend(a);
    t = extend(b);
  }
  Unsigned wrap(Unsigned value) const { return value << (128 - width) >> (128 - width); }
  Signed extend(Unsigned value) const { return Signed(value << (128 - width)) >> (128 - width); }

  unsigned width;
  Unsigned a, b;
  unsigned n;
  Signed s = 0, t = 0;
};

struct Operation {
  const char* text;
  Unsigned (*host)(const Case&);
};
#define SAME(...)                                                                                                            \
  Operation {                                                                                                                \
#__VA_ARGS__, [](const Case& c) -> Unsigned { [[maybe_unused]] const auto& [width, a, b, n, s, t] = c; return __VA_ARGS__; } \
  }

const Operation operations[] = {
    SAME(a + b),
    SAME(a - b),
    SAME(a* b),
    SAME(-a),
    SAME(~a ^ (a & b)),
    SAME(a | b),
    SAME(a / b),
    SAME(a % b),
    SAME(t == -1 ? 0 : s / t),
    SAME(t == -1 ? 0 : s % t),
    SAME(a % 10),
    SAME(a << n),
    SAME(a >> n),
    SAME(s >> n),
    SAME(s >> 3),
    SAME((a < b) + 2 * (a >= b) + 4 * (s < t) + 8 * (s <= t) + 16 * (s > t) + 32 * (a == b)),
    SAME((short)s),
    SAME((long)s >> 60),
    {"as_uint((float)a)",
     [](const Case& c) -> Unsigned { return std::bit_cast<uint32_t>(float(c.a)); }},
    {"as_uint((float)s)",
     [](const Case& c) -> Unsigned { return std::bit_cast<uint32_t>(float(c.s)); }},
    SAME((float)(a >> 1)),
    {"(S)((float)s * 0.375f)",
     [](const Case& c) -> Unsigned { return Signed(float(c.s) * 0.375F); }},
    {"({ int r; switch (s) { case -1: r = 1; break; case 1: r = 2; break; default: "
     "r = 3; } r; })",
     [](const Case& c) -> Unsigned { return c.s == -1  ? 1
                                            : c.s == 1 ? 2
                                                       : 3; }},
};

TEST_CASE("integers of any width compute as the host's do") {
  const unsigned width = GENERATE(7, 24, 33, 65, 100, 128);
  const std::string type = width == 128 ? "long long" : "_BitInt(WIDTH)";
  std::string source =
      concat("#define WIDTH ", width, "\ntypedef ", type, " S; typedef unsigned ", type, R"( U;
    kernel void test(global unsigned long long* x, global unsigned long long* y, global unsigned long long* out) {
      size_t i = get_global_id(0);
      U kept[2] = {x[i], y[i]};
      U a = kept[i >> 20], b = kept[1] != 0 ? kept[1] : 1;
      S s = a, t = b;
      uint n = (uint)y[i] % WIDTH;)");
  for (const Operation& operation : operations)
    source += concat("out[i] = (U)(", operation.text, "); out += get_global_size(0);\n");
  Random random(width);
  const std::vector<Unsigned> x = operands(random), y = operands(random);
  const Buffer<Unsigned> out(count * std::size(operations));
  Program(source + "}", "-w").run("test", {{count}}, Buffer(x), Buffer(y), out);

  const std::vector<Unsigned> found = out.read();
  for (size_t row = 0; row < std::size(operations); ++row) {
    size_t right = 0;
    for (; right < count; ++right) {
      const Case operands(x[right], y[right], width);
      if (found[row * count + right] != operands.wrap(operations[row].host(operands))) break;
    }
    INFO(operations[row].text << " in " << width << " bits");
    CHECK(right == count);
  }
}

TEST_CASE("a long long is an argument, a constant, a member and a double") {
  SKIP_UNLESS(supports("cl_khr_fp64"));
  const Buffer<double> out(3);
  const std::string text = capture_output([&] {
    Program(
        R"(constant struct { char tag; long long value; } table[] = {{1, -(3LL << 100)}, {2, 0}};
      kernel void k(global double* out, long long x, int zero) {
        out[0] = x;
        out[1] = table[zero].value + sizeof table[0];
        out[2] = (long long)(out[0] * 0.5) >> 60;
        printf("%lld %d", x, zero);
      })")
        .run("k", {{1}}, out, (Signed{5} << 90) + 7, 0);
  });
  CHECK(out.read() == std::vector{std::ldexp(5, 90), std::ldexp(-3, 100), std::ldexp(5, 29)});
  CHECK(text == "7 0");
}

}  // namespace
}  // namespace indium::test
