// Clang's own built-ins: those that __has_builtin announces work.
#include <bit>
#include <cmath>
#include <cstring>

#include "tests/kernels/each_item.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

// An expression of the int i, the uint u = i * 0x9e3779b9 and the float x = i / 200.
struct Use {
  const char* builtin;
  std::string expression;
  std::function<int64_t(int, uint32_t)> expected;
};

// All in one kernel, since each build takes time on a simulator.
void check_uses(const std::vector<Use>& uses) {
  std::string source = R"(kernel void test(global long* out) {
    int i = get_global_id(0); uint u = i * 0x9e3779b9u; float x = i / 200.f;)";
  for (const Use& use : uses)
    source += concat("\n#if !__has_builtin(__builtin_", use.builtin, ")\n#error ", use.builtin,
                     "\n#endif\n", "out[i] = ", use.expression, "; out += get_global_size(0);");
  const Buffer<int64_t> out(uses.size() * item_count);
  Program(source + "}", "-cl-std=CL3.0").run("test", {{item_count}}, out);
  const std::vector<int64_t> found = out.read();
  for (auto next = found.begin(); const Use& use : uses) {
    INFO(use.expression);
    std::vector<int64_t> expected;
    for (int i = 0; i < item_count; ++i) expected.push_back(use.expected(i, i * 0x9e3779b9U));
    CHECK(std::vector(next, next + item_count) == expected);
    next += item_count;
  }
}

// Twice the wrapped result, and whether it overflowed.
template <typename T>
Use checked(const char* builtin, const char* type, const char* operands,
            bool (*host)(int, uint32_t, T*)) {
  return {builtin,
          concat("({ ", type, " t; bool over = __builtin_", builtin, '(', operands,
                 ", &t); 2 * (ulong)t + over; })"),
          [host](int i, uint32_t u) {
            T result;
            const bool overflows = host(i, u, &result);
            return static_cast<int64_t>(2 * static_cast<uint64_t>(result) + overflows);
          }};
}
#define CHECKED(builtin, type, host_type, ...)                              \
  checked<host_type>(#builtin, #type, #__VA_ARGS__,                         \
                     [](int i [[maybe_unused]], uint32_t u, host_type* t) { \
                       return __builtin_##builtin(__VA_ARGS__, t);          \
                     })

TEST_CASE("arithmetic that tells of overflow") {
  check_uses({
      CHECKED(add_overflow, uint, uint32_t, u, 0x80000000u),
      CHECKED(add_overflow, int, int32_t, (int)u, 0x70000000),
      CHECKED(add_overflow, char, int8_t, i, u >> 27),
      CHECKED(sub_overflow, uint, uint32_t, i, u >> 25),
      CHECKED(sub_overflow, long, int64_t, -i*(1L << 55), u*(1UL << 31)),
      CHECKED(mul_overflow, uint, uint32_t, u >> 28, 1u << 29),
      CHECKED(mul_overflow, int, int32_t, i - 70, (int)u >> 5),
      CHECKED(mul_overflow, ulong, uint64_t, u * 1UL, i * (1UL << 27)),
      CHECKED(mul_overflow, long, int64_t, u*(1UL << 26), i - 70L),
      {"umulll_overflow",
       "({ unsigned long long t; __builtin_umulll_overflow((unsigned long long)u << 64, (ulong)i "
       "<< 27, &t); })",
       [](int i, uint32_t u) { return uint64_t{u} * i >> 37 != 0; }},
      {"addc", "({ uint carry, sum = __builtin_addc(u, -u, i & 1, &carry); 2 * sum + carry; })",
       [](int i, uint32_t) { return 2 * (i & 1) + (i != 0); }},
      {"subcl", "({ ulong borrow; __builtin_subcl(i, 9, 1, &borrow); borrow; })",
       [](int i, uint32_t) { return i < 10; }},
  });
}

TEST_CASE("built-ins for bits") {
  check_uses({
      {"bswap32", "__builtin_bswap32(u)", [](int, uint32_t u) { return __builtin_bswap32(u); }},
      {"bswap64", "__builtin_bswap64(u)",
       [](int, uint32_t u) { return static_cast<int64_t>(__builtin_bswap64(u)); }},
      {"rotateleft32", "__builtin_rotateleft32(u, i)",
       [](int i, uint32_t u) { return std::rotl(u, i); }},
      {"rotateright8", "__builtin_rotateright8(u, i)",
       [](int i, uint32_t u) { return std::rotr<uint8_t>(u, i); }},
      {"bitreverse8", "__builtin_bitreverse8(1 << i % 8)",
       [](int i, uint32_t) { return 128 >> i % 8; }},
      {"clzll", "__builtin_clzll(5ULL << i % 126)", [](int i, uint32_t) { return 125 - i % 126; }},
      {"ctzll", "__builtin_ctzll(5ULL << i % 126)", [](int i, uint32_t) { return i % 126; }},
      {"popcountll", "__builtin_popcountll((unsigned long long)u << 50)",
       [](int, uint32_t u) { return std::popcount(u); }},
      {"ffs", "__builtin_ffs(i)", [](int i, uint32_t) { return __builtin_ffs(i); }},
      {"parity", "__builtin_parity(u)", [](int, uint32_t u) { return std::popcount(u) & 1; }},
      {"clrsb", "__builtin_clrsb(u)",
       [](int, uint32_t u) { return __builtin_clrsb(static_cast<int>(u)); }},
      {"llabs", "__builtin_llabs(70 - i)", [](int i, uint32_t) { return std::abs(70 - i); }},
  });
}

TEST_CASE("built-ins for vectors") {
  check_uses({
      {"reduce_add", "__builtin_reduce_add((int4)(i, 1, 2, 3))",
       [](int i, uint32_t) { return i + 6; }},
      {"reduce_xor", "__builtin_reduce_xor((uint3)(u, 1, 2))",
       [](int, uint32_t u) { return u ^ 3; }},
      {"reduce_min", "__builtin_reduce_min((int2)(70 - i, 5))",
       [](int i, uint32_t) { return std::min(70 - i, 5); }},
      {"reduce_max", "__builtin_reduce_max((float2)(i, 9))",
       [](int i, uint32_t) { return std::max(i, 9); }},
      {"elementwise_max", "__builtin_elementwise_max((uint2)(u), (uint2)(1u << 31)).y",
       [](int, uint32_t u) { return std::max(u, 1U << 31); }},
      {"elementwise_abs", "__builtin_elementwise_abs((short2)(70 - i)).x",
       [](int i, uint32_t) { return std::abs(70 - i); }},
      {"elementwise_add_sat", "__builtin_elementwise_add_sat((char2)(i - 70), (char2)(100)).x",
       [](int i, uint32_t) { return std::min(i + 30, 127); }},
      {"elementwise_sub_sat", "__builtin_elementwise_sub_sat((uint)i, 9u)",
       [](int i, uint32_t) { return std::max(i - 9, 0); }},
      {"elementwise_roundeven", "__builtin_elementwise_roundeven((float2)(i * 0.5f)).x",
       [](int i, uint32_t) { return std::lrint(i * 0.5); }},
  });
}

TEST_CASE("built-ins for memory") {
  check_uses({
      {"memmove",
       "({ int a[4] = {i, 7, 8, 9}; if (i & 1) __builtin_memmove(a + 1, a, 12); a[1 + (i & 2)]; })",
       [](int i, uint32_t) {
         return (i & 1) != 0 ? ((i & 2) != 0 ? 8 : i) : ((i & 2) != 0 ? 9 : 7);
       }},
      {"memmove",
       "({ char a[8] = {0, 1, 2, 3, 4, 5, 6, 7}; __builtin_memmove(a + i % 3, a + 1, 4 + i % 2); "
       "a[i % 3 + 3]; })",
       [](int, uint32_t) { return 4; }},
      {"memset", "({ uchar a[9] = {}; __builtin_memset(a, i, i % 9); a[4]; })",
       [](int i, uint32_t) { return i % 9 > 4 ? i : 0; }},
      {"memcpy_inline", "({ uint t; __builtin_memcpy_inline(&t, &u, 4); t; })",
       [](int, uint32_t u) { return u; }},
      {"memcmp",
       "({ uchar a[] = {1, i}, b[] = {1, 130}; clamp(__builtin_memcmp(a, b, 2), -1, 1); })",
       [](int i, uint32_t) { return (i > 130) - (i < 130); }},
      {"strlen", "({ char a[] = {1, 1, i & 1, 1, 0}; __builtin_strlen(a); })",
       [](int i, uint32_t) { return 2 + 2 * (i & 1); }},
      {"strcmp",
       "({ char a[] = {1, i & 1, 5, 0}, b[] = {1, 0, 6, 0}; __builtin_strcmp(a, b) > 0; })",
       [](int i, uint32_t) { return i & 1; }},
      {"dynamic_object_size", "({ int a[4]; __builtin_dynamic_object_size(a + i % 4, 0) >= 4; })",
       [](int, uint32_t) { return 1; }},
      {"nanf", R"(isnan(__builtin_nanf(i & 1 ? "1" : "2")))", [](int, uint32_t) { return 1; }},
      {"object_size", "({ int a[3]; __builtin_object_size(a, 0); })",
       [](int, uint32_t) { return 12; }},
      {"expect_with_probability",
       "__builtin_expect_with_probability(i, 1, 0.5) + __builtin_constant_p(i)",
       [](int i, uint32_t) { return i; }},
  });
}

TEST_CASE("built-ins of the C library's mathematics") {
  std::vector<Use> uses = {
      {"lroundf", "__builtin_lroundf(i * -0.5f)",
       [](int i, uint32_t) { return std::lround(i * -0.5); }},
      {"llrintf", "__builtin_llrintf(i * 0.5f)",
       [](int i, uint32_t) { return std::lrint(i * 0.5); }},
      {"ldexpf", "__builtin_ldexpf(3, i % 40)",
       [](int i, uint32_t) { return int64_t{3} << i % 40; }},
      {"frexpf", "({ int e; __builtin_frexpf(i, &e); e; })",
       [](int i, uint32_t) { return std::bit_width<unsigned>(i); }},
      {"modff", "({ float whole; __builtin_modff(i * 0.25f, &whole); whole; })",
       [](int i, uint32_t) { return i / 4; }},
      {"ilogbf", "__builtin_ilogbf(i + 1)", [](int i, uint32_t) { return std::ilogb(i + 1); }},
      {"powif", "rint(__builtin_powif(2, i % 9))", [](int i, uint32_t) { return 1 << i % 9; }},
      {"fmodf", "__builtin_fmodf(i, 7)", [](int i, uint32_t) { return i % 7; }},
      {"fpclassify", "__builtin_fpclassify(1, 2, 3, 4, 5, x)",
       [](int i, uint32_t) { return i == 0 ? 5 : 3; }},
  };
  // These are the functions of OpenCL C, whose accuracy has tests of its own.
  for (const char* name : {"acosf", "asinhf", "atanf", "cbrtf", "cosf", "erfcf", "expm1f", "log1pf",
                           "sinhf", "sqrtf", "tanf", "truncf"})
    uses.push_back({name,
                    concat("__builtin_", name,
                           "(x) == ", std::string_view(name, std::strlen(name) - 1), "(x)"),
                    [](int, uint32_t) { return 1; }});
  check_uses(uses);
}

TEST_CASE("built-ins that a kernel cannot use are not announced") {
  std::string source;
  for (const char* name :
       {"alloca", "malloc", "trap", "readcyclecounter", "return_address", "va_start", "sinf128"})
    source += concat("#if __has_builtin(__builtin_", name, ")\n#error ", name, "\n#endif\n");
  CHECK(Program(source + "kernel void k() {}").log().empty());
}

}  // namespace
}  // namespace indium::test
