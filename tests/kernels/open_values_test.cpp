// Where the language leaves a value open, all of a kernel's variants must still agree on it. These
// are llvmpipe's choices; the tests run with gangs of several widths.
#include <bit>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

struct OpenCase {
  const char* expression;  // Of the ints and floats that it names.
  uint32_t expected;
};

// Each expression is computed from varying operands, from uniform ones and from constants, which
// take different ways through the compiler.
void check_open(std::initializer_list<OpenCase> cases) {
  for (const char* unknown : {"in[i]", "in[0]", "0"}) {
    std::string source = std::string(R"(kernel void test(global uint* out, global int* in) {
      int i = get_global_id(0), zero = )") +
                         unknown + R"(, lowest = zero + INT_MIN;
      float none = zero, huge = none + 1e20f, nan = as_float(zero + 0xffc01234), other = as_float(zero + 0x7fc04321);
      float4 four = (float4)(1, 2, 3, 4) + none;
      int few[4];
      few[in[i]] = 9;)";
    std::vector<uint32_t> expected;
    for (const OpenCase& each : cases) {
      source += "out[" + std::to_string(expected.size()) + " + i] = " + each.expression + ";\n";
      expected.insert(expected.end(), group_size, each.expected);
    }
    INFO("zero is " << unknown);
    const Buffer<uint32_t> out(expected.size());
    Program(source + "}", "-w")
        .run("test", {{group_size}, {group_size}}, out, Buffer<int>(group_size));
    const std::vector<uint32_t> results = out.read();
    for (size_t at = 0; at < results.size(); ++at) {
      INFO(std::data(cases)[at / group_size].expression << " in work-item " << at % group_size);
      REQUIRE(results[at] == expected[at]);
    }
  }
}

TEST_CASE("a division that would trap divides by one") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open({{"(zero + 7) / zero", 7},
              {"(zero + 7) % zero", 0},
              {"(zero + 7U) / (uint)zero", 7},
              {"lowest / (zero - 1)", 1U << 31},
              {"(zero + 7L) / zero", 7},
              {"((char2)(zero + 7) / (char2)zero).y", 7}});
}

#ifdef __x86_64__
TEST_CASE("a float that does not fit an integer converts as it does in C on x86") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open({{"(uchar)(none + 300)", 44},
              {"(uchar)(none - 70)", 186},
              {"(ushort)(short)(none + 70000)", 4464},
              {"(int)huge", 1U << 31},
              {"(int)nan", 1U << 31},
              {"(long)huge >> 32", 1U << 31},
              {"(int)huge < 0", 1},
              {"(uint)(none + 3e9f)", 3'000'000'000}});
}
#else
TEST_CASE("a float that does not fit an integer saturates, as it does in C on AArch64") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open({{"(uchar)(none + 300)", 44},
              {"(ushort)(short)(none + 70000)", 4464},
              {"(int)huge", INT32_MAX},
              {"(int)-huge", 1U << 31},
              {"(int)nan", 0},
              {"(uint)huge", UINT32_MAX},
              {"(uint)(none - 70)", 0},
              {"(long)huge >> 32", INT32_MAX},
              {"(int)(none + 3e9)", INT32_MAX},
              {"(int)(none - 3e9)", 1U << 31},
              {"(uint)(none + 5e9)", UINT32_MAX},
              {"(uint)(none - 5e9)", 0},
              {"(int)(double)nan", 0},
              {"(uint)(none + 3e9f)", 3'000'000'000}});
}
#endif

TEST_CASE("every computed NaN is the same") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  constexpr uint32_t quiet = 0x7fc00000;
  check_open({{"as_uint(nan + other)", quiet},
              {"as_uint(other * nan)", quiet},
              {"as_uint(none / none)", quiet},
              {"as_uint(1 - -nan)", quiet},
              {"as_uint(-(nan + 1))", quiet | 1U << 31},
              {"as_uint(sqrt(none - 1))", quiet},
              {"as_uint(log(none - 1))", quiet},
              {"signbit(nan * 2)", 0},
              {"as_uint(copysign(1.0f, nan + 1))", std::bit_cast<uint32_t>(1.0F)}});
}

TEST_CASE("a NaN that is only moved keeps its bits") {
  check_open({{"as_uint(nan)", 0xffc01234},
              {"as_uint(in[i] == 0 ? nan : other + 1)", 0xffc01234},
              {"as_uint4((float4)(four.xyz * 2, other))[3 - zero]", 0x7fc04321},
              {"({ float sum = nan; for (int j = 0; j < in[i]; ++j) sum += j; as_uint(sum); })",
               0xffc01234}});
}

TEST_CASE("of two zeros, fmin and fmax give the second") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open({{"as_uint(fmin(none, -none))", 1U << 31},
              {"as_uint(fmin(-none, none))", 0},
              {"as_uint(fmax(0.0f, -none))", 1U << 31},
              {"as_uint(fmax(-none, 0.0f))", 0}});
}

TEST_CASE("a choice between floats moves the bits of the one that it takes") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open(
      {{"({ float x = -none; as_uint(x < 0 ? 0 : x); })", 1U << 31},
       {"({ float x = as_float(zero + 0x7f800001); as_uint(x > 1 ? x : 1); })", 0x3f800000}});
}

TEST_CASE("an index into a vector wraps around, and unset elements are zero") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  check_open({{"four[zero + 6]", 3}, {"(four[zero + 5] = 8, four.y)", 8}, {"few[zero + 2]", 0}});
}

TEST_CASE("a group finds nothing of other groups in its local memory") {
  SKIP_UNLESS(runs_on("llvmpipe"));
  const Buffer<int> out(64 * 100);
  Program(R"(kernel void test(global int* out) {
    volatile local int sums[64];
    out[get_global_id(0)] = ++sums[get_local_id(0)];
  })")
      .run("test", {{out.size()}, {64}}, out);
  CHECK(out.read() == std::vector(out.size(), 1));
}

TEST_CASE("a signed sum that overflows wraps around") {
  check_open(
      {{"({ int sum = INT_MAX - 1; long wide = 0; for (int j = 0; j < 3 + zero; ++j) { wide += "
        "sum; sum += j + 1; } wide >> 31; })",
        0}});
}

}  // namespace
}  // namespace indium::test
