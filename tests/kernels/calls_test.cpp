// Functions that stay calls.
#include <array>
#include <numeric>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

using std::to_string;

// Each level calls the one below from eight places, so inlining all would take 8^levels copies.
std::string call_tree(int levels, const std::string& qualifier, const std::string& leaf) {
  std::string source = qualifier + " uint f0(uint x, global uint* p) { " + leaf + " }\n";
  for (int level = 1; level <= levels; ++level) {
    source += qualifier + " uint f" + to_string(level) +
              "(uint x, global uint* p) { switch (x >> 2 & 7) {";
    for (int choice = 0; choice < 8; ++choice)
      source += "case " + to_string(choice) + ": return f" + to_string(level - 1) + "(x * " +
                to_string(2 * choice + 3) + " + 1, p) ^ " + to_string(choice) + ";";
    source += "} return 0; }\n";
  }
  return source + "kernel void test(global uint* out) { out[get_global_id(0)] = f" +
         to_string(levels) + "(get_global_id(0), out); }";
}

uint32_t tree_value(int level, uint32_t x) {
  const uint32_t choice = x >> 2 & 7;
  return level == 0 ? x : tree_value(level - 1, x * (2 * choice + 3) + 1) ^ choice;
}

TEST_CASE("a tree of calls too large to inline") {
  SKIP_UNLESS(!runs_on("intel") && !runs_on("vulkan"));
  const std::string qualifier =
      GENERATE("", "__attribute__((noinline))", "static inline __attribute__((always_inline))");
  const std::string leaf =
      GENERATE("return x;", "if (x == 1) atomic_add(p, 0); return x + get_global_id(1);");
  constexpr int levels = 9;
  std::vector<int> expected;
  for (uint32_t item = 0; item < item_count; ++item)
    expected.push_back(static_cast<int>(tree_value(levels, item)));
  CHECK(run_each_item(call_tree(levels, qualifier, leaf), "") == expected);
}

TEST_CASE("a tree of calls that all lead to a barrier is refused when it is built") {
  const std::string log = build_error(call_tree(9, "", "barrier(CLK_LOCAL_MEM_FENCE); return x;"));
  CHECK(log.find("once the functions with barriers or collectives are inlined") != log.npos);
}

TEST_CASE("functions that are not inlined") {
  const std::string options = GENERATE("", " -cl-std=CL3.0", " -cl-opt-disable");
  check_each_item(
      {{"under a branch, with a store that other lanes must not make",
        R"(CALLED void put(global int* at, int x) { *at += x; }
           kernel void test(global int* out) { if (I % 3 == 0) put(out + I, I); put(out + I, 1); })",
        [](int i) { return i % 3 == 0 ? i + 1 : 1; }},
       {"in a loop that work-items leave at different times, and with several returns",
        R"(CALLED int step(int x) { if (x == 1) return 0; if (x & 1) return 3 * x + 1; return x / 2; }
           kernel void test(global int* out) {
             int steps = 0;
             for (int x = I % 9 + 1; (x = step(x)) != 0;) ++steps;
             out[I] = steps;
           })",
        [](int i) { return std::array{0, 1, 7, 2, 5, 8, 16, 3, 19}[i % 9]; }},
       {"with uniform, consecutive and varying arguments for one parameter",
        R"(CALLED int square(int x) { return x * x; }
           kernel void test(global int* out) { out[I] = square(3) + square(I) + square(I * I % 7); })",
        [](int i) { return 9 + i * i + i * i % 7 * (i * i % 7); }},
       {"that ask for the work-item's place",
        R"(CALLED int inner(void) { return L + 100 * get_group_id(0) + get_local_size(0); }
           CALLED int outer(int x) { return x * inner() + get_global_size(0); }
           kernel void test(global int* out) { out[I] = outer(I & 1) + inner(); })",
        [](int i) { return (i % 2 + 1) * (i % 50 + i / 50 * 100 + 50) + item_count; }},
       {"with structures, vectors, private arrays and pointers to the caller's variables",
        R"(typedef struct { char tag; long wide; float3 v; } S;
           CALLED S make(int x, int* count) { ++*count; S s = {1, (long)x << 33, (float3)(x, 2, 3)}; return s; }
           CALLED int4 take(S s, int at) {
             int table[5];
             for (int j = 0; j < 5; ++j) table[j] = j * s.v.y;
             s.tag += 5;
             return (int4)(s.wide >> 33, table[at % 5], s.tag, s.v.z);
           }
           kernel void test(global int* out) {
             int count = 0;
             S s = make(I, &count);
             if (I & 1) s = make(2 * I, &count);
             int4 r = take(s, I);
             out[I] = r.x + r.y + r.z + r.w + s.tag + 1000 * count;
           })",
        [](int i) { return (i % 2 + 1) * (i + 1000) + i % 5 * 2 + 10; }},
       {"between barriers, and with one inside",
        R"(constant int weights[] = {3, 5, 7};
           CALLED int weigh(local int* all, int at) { return all[at] * weights[at % 3]; }
           CALLED int exchange(local int* all, int x) {
             all[L] = x;
             barrier(CLK_LOCAL_MEM_FENCE);
             x = weigh(all, 49 - L);
             barrier(CLK_LOCAL_MEM_FENCE);
             return x;
           }
           kernel void test(global int* out) { local int all[50]; out[I] = exchange(all, exchange(all, L)); })",
        [](int i) { return i % 50 * (3 + i % 50 % 3 * 2) * (3 + (49 - i % 50) % 3 * 2); }},
       {"with math", R"(CALLED float side(float x) { return hypot(3 * x, 4 * x); }
           kernel void test(global int* out) { out[I] = rint(side(I) + side(1)); })",
        [](int i) { return 5 * i + 5; }}},
      "-DCALLED=__attribute__((noinline))" + options);
}

TEST_CASE("a called function takes pointers into any space") {
  SKIP_UNLESS(supports("__opencl_c_generic_address_space"));
  check_each_item(
      {{"generic",
        R"(__attribute__((noinline)) int bump(int* p) { return ++*p + (to_local(p) ? 100 : 0); }
      kernel void test(global int* out) {
        local int shared[50];
        int own = I;
        shared[L] = 7;
        int sum = bump(&own) + bump(shared + L) + bump(out + I);
        out[I] += sum + own;
      })",
        [](int i) { return 2 * (i + 1) + 108 + 2; }}},
      "-cl-std=CL3.0");
}

TEST_CASE("an unoptimised kernel takes a long structure") {
  std::array<int, 64> numbers{};
  std::iota(numbers.begin(), numbers.end(), 5);
  const Buffer<int> out(numbers.size());
  Program(R"(typedef struct { int numbers[64]; } Table;
    kernel void test(global int* out, Table table) {
      out[get_global_id(0)] = table.numbers[get_global_id(0)];
    })",
          "-cl-opt-disable")
      .run("test", {{out.size()}}, out, numbers);
  CHECK(out.read() == std::vector(numbers.begin(), numbers.end()));
}

TEST_CASE("a called function reads images and prints") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  const std::string options = GENERATE("", "-cl-opt-disable");
  const std::vector<int> ones{1, 2, 3, 4};
  const std::vector<int> tens{10, 20, 30, 40};
  const Image first(CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_SIGNED_INT32}, {4, 1}, ones.data());
  const Image second(CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_SIGNED_INT32}, {4, 1}, tens.data());
  const Buffer<int> out(4);
  const Program program(R"(
    __attribute__((noinline)) int texel(read_only image2d_t image, int x) { return read_imagei(image, (int2)(x, 0)).x; }
    __attribute__((noinline)) int twice(read_only image2d_t image, int x) { return texel(image, x) + texel(image, 0); }
    __attribute__((noinline)) void say(int x) { printf("%d %s\n", x, "seen"); }
    kernel void test(global int* out, read_only image2d_t a, read_only image2d_t b) {
      int i = get_global_id(0);
      out[i] = twice(a, i) + texel(b, i);
      if (i == 2) say(out[i]);
    })",
                        options);
  CHECK(capture_output([&] { program.run("test", {{4}}, out, first, second); }) == "34 seen\n");
  CHECK(out.read() == std::vector{12, 23, 34, 45});
}

}  // namespace
}  // namespace indium::test
