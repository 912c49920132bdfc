// Control flow that only long or unusual kernels have.
#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

TEST_CASE("a long kernel branches on data of two widths") {
  const auto [first, last] = GENERATE(table<std::string, std::string>(
      {{"ulong", "uint"}, {"uchar", "uint"}, {"ushort", "ulong"}, {"uint", "uchar"}}));
  INFO(first << " and " << last);
  std::string source = "kernel void test(global " + first + "* a, global " + last +
                       R"(* b, global uint* out, int n) {
    int i = get_global_id(0);
    a[i] = b[i] = i;
    a[64 + i] = b[64 + i] = 0;
    if (a[i ^ n] > 5) a[64 + i] = 3;)";
  for (int test = 2; test < 300; ++test)
    source += "if (n > " + std::to_string(test) + ") out[" + std::to_string(test) + " * i] = 1;\n";
  const Buffer<cl_uint> out(50);
  Program(source +
          "if (b[i ^ n] > 7) b[64 + i] = 4; out[i] = a[64 + i * (n + 1)] + b[64 + i * (n + 1)]; }")
      .run("test", {{50}}, Buffer<cl_ulong>(128), Buffer<cl_ulong>(128), out, 0);
  std::vector<cl_uint> expected;
  for (int i = 0; i < 50; ++i) expected.push_back(i > 7 ? 7 : i > 5 ? 3 : 0);
  CHECK(out.read() == expected);
}

TEST_CASE("a sum in memory, in a cycle with two entries") {
  check_each_item({{"inside a loop", R"(kernel void test(global int* out) {
      global int* sum = out + I;
      int rows = get_num_groups(0);
      *sum = 0;
      for (int row = 0; row < rows; ++row) {
        int left = 3, term = 1;
        if (I & 1) goto middle;
      top:
        term *= 6 / left;
      middle:
        *sum += term;
        if (--left > 0) goto top;
      }
    })",
                    [](int i) { return 3 * (i % 2 != 0 ? 1 + 3 + 18 : 2 + 6 + 36); }}});
}

TEST_CASE("conditions nest 120 deep") {
  std::string source = "kernel void test(global volatile int* out) { out[I] = 0;";
  for (int depth = 0; depth < 120; ++depth)
    source += "if (I > " + std::to_string(depth) + ") { out[I] += 1;";
  for (int depth = 0; depth < 120; ++depth) source += "out[I] += 1000; }";
  source += "}";
  check_each_item(
      {{"each with work after it", source.c_str(), [](int i) { return 1001 * std::min(i, 120); }}});
}

TEST_CASE("a counted loop makes its trips near the ends of its counter's range") {
  check_each_item({{"up to the largest int", R"(kernel void test(global int* out) {
      int sum = 0;
      for (int k = INT_MAX - I; k < INT_MAX; ++k) sum += k & 3;
      out[I] = sum;
    })",
                    [](int i) {
                      return i / 4 * 6 + std::array{0, 2, 3, 3}[i % 4];
                    }},
                   {"down to zero without sign", R"(kernel void test(global int* out) {
      int sum = 0;
      for (uint k = I; k > 0; --k) sum += k;
      out[I] = sum;
    })",
                    [](int i) { return i * (i + 1) / 2; }},
                   {"from beyond its bound", R"(kernel void test(global int* out) {
      int sum = 0;
      for (int k = I; k < 100; k += 3) sum += k % 3 + 1;
      out[I] = sum;
    })",
                    [](int i) { return std::max(102 - i, 0) / 3 * (i % 3 + 1); }}});
}

// Work-items leave the inner loop after different numbers of trips.
TEST_CASE("an inner loop decides whether the outer one ends") {
  const auto rounds = [](int item) {
    for (int round = 1;; ++round)
      for (unsigned x = item * 7 + round;; x = x * 5 + 1) {
        if (x % 13 == 0) return round;
        if (x % 3 == 0) break;
      }
  };
  check_each_item({{"by leaving both", R"(kernel void test(global int* out) {
      int round = 0;
    again:
      ++round;
      for (uint x = I * 7 + round;; x = x * 5 + 1) {
        if (x % 13 == 0) break;
        if (x % 3 == 0) goto again;
      }
      out[I] = round;
    })",
                    rounds},
                   {"by a flag from its last trip", R"(kernel void test(global int* out) {
      int round = 0;
      bool found, ends;
      do {
        uint x = I * 7 + ++round;
        do {
          found = x % 13 == 0;
          ends = found | (x % 3 == 0);
          x = x * 5 + 1;
        } while (!ends);
      } while (!found);
      out[I] = round;
    })",
                    rounds}});
}

}  // namespace
}  // namespace indium::test
