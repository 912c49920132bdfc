// Loops and guards that the optimiser reshapes, at the sizes where that could go wrong.
#include <numeric>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

using Ints = std::vector<int>;

Ints counting(size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

// `body` has the buffers `out` and `in`, the number `n`, and the IDs `x` and `y`. It must give what
// it gives without optimisation.
class Differential {
 public:
  explicit Differential(const std::string& body)
      : optimized_(source_around(body)), plain_(source_around(body), "-cl-opt-disable") {}

  void check(const Range& range, int n) const {
    INFO("n is " << n << ", and the grid is " << range.global[0] << " wide");
    CHECK(result_of(optimized_, range, n) == result_of(plain_, range, n));
  }

 private:
  static constexpr size_t buffer_size = 4096;

  static std::string source_around(const std::string& body) {
    return R"(kernel void test(global uint* out, global const uint* in, int n) {
                int x = get_global_id(0), y = get_global_id(1);)" +
           body + "}";
  }

  static Ints result_of(const Program& program, const Range& range, int n) {
    const Buffer<int> out(counting(buffer_size));
    program.run("test", range, out, Buffer<int>(counting(buffer_size)), n);
    return out.read();
  }

  Program optimized_;
  Program plain_;
};

Owned<cl_mem> part_of(cl_mem buffer, size_t first, size_t count) {
  const cl_buffer_region region{first * sizeof(int), count * sizeof(int)};
  return create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

TEST_CASE("a sum in one argument is seen through another that overlaps it") {
  const Program program(
      R"(kernel void test(global int* sums, global const int* in, int shift, int n) {
    for (int j = 0; j < n; ++j) sums[get_global_id(0)] += in[get_global_id(0) + shift];
  })");
  constexpr int items = 32;
  const auto first_sum = [&](const RawBuffer& sums, cl_mem in, int shift) {
    program.run("test", {{items}}, sums, in, shift, 5);
  };
  const Buffer<int> data(Ints(1024, 1));
  first_sum(data, Buffer<int>(Ints(items, 1)), 0);
  CHECK(data.read()[items - 1] == 6);
  first_sum(data, data, 0);
  CHECK(data.read()[items - 1] == 6 * 32);

  const Owned<cl_mem> upper = part_of(data, 512, 512);
  const Owned<cl_mem> middle = part_of(data, 256, 512);
  program.run("test", {{items}}, static_cast<cl_mem>(upper), static_cast<cl_mem>(middle), 256, 5);
  CHECK(data.read()[512] == 32);
}

TEST_CASE("a loop that makes no trip does not touch its sum") {
  const Program program(R"(kernel void test(global int* out, global int* missing, int n) {
    for (int j = 0; j < n; ++j) missing[get_global_id(0)] += j * missing[100];
    for (int j = 0; j < n; ++j) *missing += j;
    out[get_global_id(0)] = 7;
  })");
  const Buffer<int> out(32);
  program.run("test", {{32}}, out, cl_mem{}, 0);
  CHECK(out.read() == Ints(32, 7));
}

TEST_CASE("a location that a loop may store to is kept") {
  const Differential kernel(GENERATE(
      as<std::string>(), "for (int j = 0; j < n; ++j) if (in[j] % 5 == x % 7) out[x] += j;",
      "for (int j = 0; j < n; ++j) if (x == 3) out[0] += j;",
      "for (int j = 0; j < x % 9; ++j) { out[2 * x] += j; out[2 * x + 1] ^= out[2 * x]; }",
      "for (int j = 0; j < n; ++j) { out[4 * x] += 3; if (in[x + j] % 7 == 0) break; out[4 * x + j "
      "% 4] += 1; }",
      "for (int j = 0; j < n; ++j) { if (in[x + j] % 7 == 0) return; out[x] += j; } out[x] *= 3;",
      "int j = 0; while (++out[x], j++ < n) out[x] *= 3;",
      "for (int i = 0; i < n; ++i) for (int j = i; j < x % 5; ++j) out[x] += in[i] * j;",
      "for (int j = 0; j < n; ++j) { out[x] += 257; ((global uchar*)out)[4 * x + 1] += j; }"));
  for (const int n : {0, 1, 6}) kernel.check({{48}}, n);
}

TEST_CASE("work-items walk their own rows") {
  const Differential kernel(GENERATE(
      as<std::string>(),
      "for (int j = 1; j < n; ++j) out[x * 64 + j] += 3 * out[x * 64 + j - 1] + in[x * n + j];",
      "for (int j = n - 1; j >= 0; --j) out[x * n + j] = out[x * n + j] * 5 + (j < n - 1 ? in[j] : "
      "0);",
      "for (int j = n; j > 1; --j) out[x * 40 + j - 2] -= out[x * 40 + j] ^ out[x * 40 + j - 1];",
      "for (uint j = 0; j <= n; ++j) { out[x * 41 + j + 1] = j; out[x * 41 + j] += out[x * 41 + j "
      "+ 1]; }",
      "global uint* p = out + x * n; for (int j = 0; j < n; ++j) *p++ *= in[x * n + n - j];"));
  for (const int n : {0, 1, 4, 8, 9, 37}) kernel.check({{40}}, n);
}

TEST_CASE("a store to one of two local arrays is seen, though their indices are alike") {
  const auto [body, expected] = GENERATE(table<std::string, int>(
      {{"a[l] = 1; b[l] = 2; b[l + zero] = 7; out[l] = b[l] * 10 + a[l + zero];", 71},
       {R"(a[2 * l] = 1; b[2 * l] = 2; b[2 * l + zero] = 5; b[2 * l + 1] = 3;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = b[2 * l] * 10 + a[2 * l];)",
        51}}));
  const Buffer<int> out(32);
  Program(
      "kernel void test(global int* out, int zero) { local int a[64], b[64]; int l = "
      "get_local_id(0);" +
      body + "}")
      .run("test", {{32}, {32}}, out, 0);
  CHECK(out.read() == Ints(32, expected));
}

TEST_CASE("the rows of a gang share the rows that they walk") {
  const Differential kernel(
      "for (int k = 0; k < n; ++k) out[y * 64 + x] += in[x * n + k] * in[y * n + k];");
  for (const int n : {3, 21}) kernel.check({{64, 32}}, n);
}

TEST_CASE("a guard on IDs lets just the right work-items through") {
  const std::string guard =
      GENERATE(as<std::string>(), "x < n", "x >= n && y > 2", "!(x > n || y == n % 9)", "x == n",
               "(uint)(x - n) < 20 && y + 1 <= n", "get_global_id(0) - n < 9",
               "(int)(x + 0x7fffffe0U) > n", "n < (int)get_local_id(0) && x < 61");
  INFO(guard);
  const Differential kernel("if (" + guard + ") out[y * 100 + x] += in[x] + y;");
  for (const int n : {-3, 0, 7, 32, 200}) {
    kernel.check({{96, 8}, {32, 4}}, n);
    kernel.check({{75, 3}, {25, 3}}, n);
  }
}

TEST_CASE("lanes leave a loop that strides by the group's size at different trips") {
  const Differential kernel(GENERATE(as<std::string>(),
                                     "uint s = 0; int i = x; for (; i < n; i += get_local_size(0)) "
                                     "s = s * 3 + in[i]; out[x] = s + i;",
                                     "for (int i = n - x; i > 0; i -= 32) out[x] += in[i];"));
  for (const int n : {0, 5, 32, 64, 75}) kernel.check({{32}, {32}}, n);
}

TEST_CASE("a pointer that moves several times in a trip survives barriers") {
  const Differential kernel(R"(global const uint* p = in + x; uint s = 0;
    for (int i = 0; i < n; ++i) {
      s += *p; p += n;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int j = 0; j < i; ++j, p += 3) s = s * 5 + *p;
      if (i % 2) p -= 2;
    }
    out[x] = s + *p;)");
  for (const int n : {0, 1, 7}) kernel.check({{64}, {32}}, n);
}

TEST_CASE("a loop that copies tiles may look ahead past its buffer") {
  const Differential kernel(R"(local uint tile[4][16]; uint s = 0;
    int u = get_local_id(0), v = get_local_id(1);
    for (long k = 0; k < 3; ++k) {
      tile[v][u] = k < 2 ? in[(k * n + v) * 64 + x] : 7;
      barrier(CLK_LOCAL_MEM_FENCE);
      s = s * 3 + tile[3 - v][15 - u];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (long k = 0; k < n; k += 1L << 40) {
      tile[v][u] = in[k + x];
      barrier(CLK_LOCAL_MEM_FENCE);
      s += tile[v][15 - u];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[y * 64 + x] = s;)");
  for (const int n : {0, 4, 60}) kernel.check({{32, 8}, {16, 4}}, n);
}

TEST_CASE("a stencil's clamped indices are right whichever lanes are idle") {
  const std::string guard = GENERATE("u >= n && u < 16 - n", "u > n && v != 1", "u != 8 + n",
                                     "in[x] % 3 != n", "u == n * v");
  const Differential kernel(R"(local uint tile[4][16];
    int u = get_local_id(0), v = get_local_id(1);
    tile[v][u] = in[y * 64 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if ()" + guard + R"()
      out[y * 64 + x] = tile[v][max(u - 1, n / 2)] * 1000 + tile[v][min(u + 1, 15 - n / 3)] +
                        tile[3 - v][(u + n) % 13] * 7;)");
  for (const int n : {0, 1, 2, 5}) kernel.check({{32, 8}, {16, 4}}, n);
}

TEST_CASE("a work-item keeps more sums than there are registers") {
  const Differential kernel(R"(uint s[7][6] = {0};
    for (int k = 0; k < n; ++k)
      for (int i = 0; i < 7; ++i)
        for (int j = 0; j < 6; ++j) s[i][j] += in[k + 9 * i] * in[x + k + 32 * j];
    for (int i = 0; i < 7; ++i)
      for (int j = 0; j < 6; ++j) out[(i * 6 + j) * 32 + x] = s[i][j];)");
  for (const int n : {0, 5}) kernel.check({{32}, {32}}, n);
}

}  // namespace
}  // namespace indium::test
