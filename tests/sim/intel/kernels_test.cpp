// Kernels with known results, for any OpenCL platform. On Intel's own driver they test the
// simulator. They are also the work that the batch tests compare and break.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "tests/api/fixture.hpp"
#include "tests/support/random.hpp"

namespace indium::test {
namespace {

// Each case has a program of its own, so that running one compiles no other.
Program build(const std::string& source, const std::string& options = "") {
  accept_any_platform();
  return Program(source, options);
}

template <typename Function>
auto table(size_t count, Function function) {
  std::vector<decltype(function(0))> values;
  for (size_t i = 0; i < count; ++i) values.push_back(function(static_cast<int>(i)));
  return values;
}

// Any finite value, denormals among them.
template <typename T>
T any_float(Random& random) {
  using Limits = std::numeric_limits<T>;
  const int lowest = Limits::min_exponent - Limits::digits;
  const T fraction = static_cast<T>(random.next() >> (64 - Limits::digits)) /
                     static_cast<T>(uint64_t{1} << Limits::digits);
  return std::ldexp(fraction,
                    lowest + static_cast<int>(random.next() % (Limits::max_exponent - lowest)));
}

template <typename T>
void check_division(const std::string& type) {
  const Program program = build(R"(
    kernel void divide(global T* a, global T* b) {
      size_t i = get_global_id(0);
      T quotient = a[i] / b[i];
      b[i] = sqrt(a[i]);
      a[i] = quotient;
    })",
                                "-cl-fp32-correctly-rounded-divide-sqrt -DT=" + type);
  Random random(1);
  std::vector<T> a = table(1024, [&](int) { return any_float<T>(random); });
  const std::vector<T> b =
      table(1024, [&](int) { return any_float<T>(random) + std::numeric_limits<T>::denorm_min(); });
  a[0] = 0;
  a[1] = INFINITY;
  const Buffer<T> quotients(a), roots(b);
  program.run("divide", {{1024}}, quotients, roots);
  CHECK(quotients.read() == table(1024, [&](int i) { return a[i] / b[i]; }));
  CHECK(roots.read() == table(1024, [&](int i) { return std::sqrt(a[i]); }));
}

TEST_CASE("barriers, local memory and atomics, in groups with a partial thread", "[groups]") {
  const Program program = build(R"(
    __attribute__((intel_reqd_sub_group_size(32)))
    kernel void mirror(global int* values, global int* totals) {
      local int tile[600], sum;
      int l = get_local_id(0) + 10 * get_local_id(1), g = get_group_id(0) + 3 * get_group_id(1);
      if (l == 0) sum = 0;
      tile[15 * l] = values[40 * g + l];
      barrier(CLK_LOCAL_MEM_FENCE);
      values[40 * g + l] = tile[15 * (39 - l)];
      atomic_add(&sum, tile[15 * l]);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (l == 39) atomic_add(totals, sum);
      atomic_max(totals + 1, l * g);
      atomic_inc(totals + 2);
    })");
  const Buffer<int> values(table(240, [](int i) { return i; })), totals(3);
  program.run("mirror", {{30, 8}, {10, 4}}, values, totals);
  CHECK(values.read() == table(240, [](int i) { return i / 40 * 40 + 39 - i % 40; }));
  CHECK(totals.read() == std::vector{239 * 120, 39 * 5, 240});
}

TEST_CASE("registers spill to scratch space", "[scratch]") {
  const Program program = build(R"(
    #define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8)
    #define LOAD(k) a[k] = p[k];
    #define STEP(k) a[k] = a[k] * 3 + a[(k + 1) % 9];
    #define STORE(k) p[k] = a[k];
    kernel void spill(global uint16* p, int rounds) {
      p += 9 * get_global_id(0);
      uint16 a[9];
      EACH(LOAD)
      for (int i = 0; i < rounds; ++i) { EACH(STEP) }
      EACH(STORE)
    })");
  std::vector<unsigned> expected = table(64 * 144, [](unsigned i) { return i * i; });
  const Buffer<unsigned> values(expected);
  program.run("spill", {{64}, {32}}, values, 3);
  for (int round = 0; round < 3; ++round)
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = expected[i] * 3 + expected[i / 144 * 144 + (i + 16) % 144];
  CHECK(values.read() == expected);
}

TEST_CASE("private arrays are indexed in registers and in memory", "[private]") {
  const Program program = build(R"(
    kernel void index(global int* p, int n) {
      int i = get_global_id(0), small[8], large[500];
      for (int k = 0; k < 8; ++k) small[k] = k * i;
      for (int k = 0; k < n; ++k) large[k] = k + i;
      small[p[i] % 5] = -1;
      p[i] = small[p[i] % 7] + large[p[i] * 3];
    })");
  const Buffer<int> values(table(160, [](int i) { return i; }));
  program.run("index", {{160}, {32}}, values, 500);
  CHECK(values.read() ==
        table(160, [](int i) { return (i % 5 == i % 7 ? -1 : i % 7 * i) + 4 * i; }));
}

#define WANDER                             \
  int steps = 0;                           \
  for (int k = 0; k < n % 13; ++k) {       \
    if ((k ^ n) % 5 == 0) continue;        \
    for (int x = n + k; x != 1; ++steps) { \
      if (x == 40) return -steps;          \
      if (steps > 90 + k) break;           \
      x = x % 2 != 0 ? 3 * x + 1 : x / 2;  \
    }                                      \
    switch (steps % 4) {                   \
      case 0: steps += 7; break;           \
      case 1: return steps;                \
      default: steps ^= k;                 \
    }                                      \
  }                                        \
  return steps;
#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

TEST_CASE("lanes diverge in loops and calls", "[flow]") {
  const Program program =
      build("__attribute__((noinline)) int wander(int n) {" EXPAND_AND_QUOTE(WANDER) R"(}
    kernel void flow(global int* p) {
      int i = get_global_id(0);
      if (i % 3) p[i] = wander(i);
      p[i] += wander(i + 50);
    })");
  const auto wander = [](int n) { WANDER };
  const Buffer<int> values(200);
  program.run("flow", {{200}, {50}}, values);
  CHECK(values.read() ==
        table(200, [&](int i) { return (i % 3 != 0 ? wander(i) : 0) + wander(i + 50); }));
}

TEST_CASE("64-bit integers and sub-groups", "[integers]") {
  const Program program = build(R"(
    __attribute__((intel_reqd_sub_group_size(16)))
    kernel void integers(global ulong* p, global int* q) {
      int i = get_global_id(0);
      ulong a = p[i], b = a >> i;
      p[i] = mul_hi(a, b) + a * b + a / (b | 1) + add_sat(a, b) + ((long)a >> i) + popcount(a);
      q[i] = sub_group_scan_inclusive_add(i) + 1000 * sub_group_broadcast(i, 3);
    })",
                                "-cl-std=CL3.0");
  Random random(2);
  const std::vector<uint64_t> in = table(64, [&](int) { return random.next(); });
  const Buffer<uint64_t> longs(in);
  const Buffer<int> sums(64);
  program.run("integers", {{64}, {32}}, longs, sums);
  CHECK(longs.read() == table(64, [&](int i) -> uint64_t {
          const uint64_t a = in[i], b = a >> i, high = static_cast<unsigned __int128>(a) * b >> 64;
          return high + a * b + a / (b | 1) + (a + b < a ? UINT64_MAX : a + b) +
                 (static_cast<int64_t>(a) >> i) + __builtin_popcountll(a);
        }));
  CHECK(sums.read() == table(64, [](int i) {
          return (i + i / 16 * 16) * (i % 16 + 1) / 2 + 1000 * (i / 16 * 16 + 3);
        }));
}

TEST_CASE("math functions, halves and rounding modes", "[math]") {
  const Program program = build(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    constant float scales[] = {0.37f, 11.f, 0.003f, 1e5f, 2.5f};
    kernel void math(global float8* out) {
      int i = get_global_id(0);
      float x = (i + 1) * scales[i % 5];
      out[i] = (float8)(x, sin(x), log(x), pow(x, 0.3f), exp(x / (x + 1)), (half)i * (half)0.75f,
                        convert_float_rtz(0x1000001 + 2 * i), convert_float_rtp(0x1000001 + 2 * i));
    })");
  const Buffer<float> out(8 * 100);
  program.run("math", {{100}}, out);
  const std::vector<float> results = out.read();
  for (int i = 0; i < 100; ++i) {
    const float* row = &results[8 * size_t(i)];
    const float x = row[0];
    const double expected[] = {std::sin(double{x}), std::log(double{x}), std::pow(double{x}, 0.3f),
                               std::exp(x / (x + 1.0))};
    CAPTURE(i, x);
    for (int k = 0; k < 4; ++k)
      CHECK(std::fabs(row[1 + k] - expected[k]) <= 2e-5 * std::fabs(expected[k]));
    CHECK(row[5] == i * 0.75);
    CHECK(row[6] == 0x1000000 + 2.0 * i);
    CHECK(row[7] == 0x1000002 + 2.0 * i);
  }
}

TEST_CASE("division and square root round correctly", "[math]") {
  accept_any_platform();
  const auto single =
      info<cl_device_fp_config>(clGetDeviceInfo, device(), CL_DEVICE_SINGLE_FP_CONFIG);
  if (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) check_division<float>("float");
  if (supports("cl_khr_fp64")) check_division<double>("double");
}

TEST_CASE("the driver's own kernels fill and copy, one after another", "[transfers]") {
  accept_any_platform();
  const Buffer<uint8_t> a(1000), b(1000);
  const uint8_t pattern[4] = {1, 2, 3, 4};
  check(clEnqueueFillBuffer(queue(), a, pattern, 4, 4, 900, NO_EVENTS));
  check(clEnqueueCopyBuffer(queue(), a, b, 5, 2, 803, NO_EVENTS));
  CHECK(b.read() == table(1000, [&](int i) -> uint8_t {
          return i >= 2 && i < 805 ? pattern[(i + 3) % 4] : 0;
        }));
}

// Hidden, since NEO has no command buffers.
TEST_CASE("launches that depend on one another share a batch", "[.recorded]") {
  const Kernel twice = build("kernel void twice(global int* p) { *p *= 2; }").kernel("twice");
  const Buffer<int> value({3});
  twice.run({{1}}, value);  // Now it is known to be short.
  const cl_command_queue only = queue();
  const cl_command_buffer_khr commands =
      EXTENSION(clCreateCommandBufferKHR)(1, &only, nullptr, nullptr);
  const size_t one = 1;
  for (int i = 0; i < 2; ++i)
    check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, twice, 1, nullptr, &one,
                                               nullptr, 0, nullptr, nullptr, nullptr));
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  check(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, NO_EVENTS));
  CHECK(value.read()[0] == 24);
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

// Hidden, since the simulator must end each of its sections with an error.
TEST_CASE("kernels that are wrong", "[.wrong]") {
  const Program program = build(R"(
    kernel void wrong(global int* p, int strays, ulong shift) {
      // The driver would repair a return that depended on the ID.
      if (atomic_inc(p + 1) >= 64 - strays) return;
      barrier(CLK_GLOBAL_MEM_FENCE);
      atomic_inc((global int*)((ulong)p + shift));
    })");
  const Buffer<int> values(2);
  const auto run = [&](int strays, uint64_t shift) {
    program.run("wrong", {{64}, {64}}, values, strays, shift);
  };
  SECTION("barrier") { run(32, 0); }
  SECTION("misaligned") { run(0, 2); }
  SECTION("canonical") { run(0, uint64_t{1} << 50); }
  FAIL("the simulator let it pass");
}

TEST_CASE("a kernel takes the place of one that was released", "[reuse]") {
  for (int round = 0; round < 2; ++round) {
    const Program program =
        build("kernel void set(global int* p) { *p = N; }", "-DN=" + std::to_string(round + 7));
    const Buffer<int> value(1);
    program.run("set", {{1}}, value);
    CHECK(value.read()[0] == round + 7);
  }
}

}  // namespace
}  // namespace indium::test
