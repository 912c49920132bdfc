// Atomics, barriers and sub-groups.
#include <algorithm>
#include <numeric>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

TEST_CASE("OpenCL 1.x atomics hold across work-groups") {
  constexpr int count = 64 * 1024;
  const Buffer<int> cells({0, 0, 0, 0, 5, -5, -1, 0, 0, -1, 0});
  const Buffer<cl_long> wide({cl_long{1} << 40});
  const Buffer<int> tickets(count);
  Program(R"(
    kernel void test(global int* p, global long* wide, global int* tickets) {
      int i = get_global_id(0);
      tickets[atomic_inc(p)] = 1;
      atomic_dec(p + 1); atomic_add(p + 2, 3); atomic_sub(p + 3, i & 1);
      atomic_min(p + 4, 9 - i); atomic_max(p + 5, i - 9);
      atomic_and(p + 6, ~(1 << i % 8)); atomic_or(p + 7, 1 << i % 9); atomic_xor(p + 8, i + 1);
      atomic_min((global uint*)p + 9, i + 2);
      for (int seen = 0, old; (old = atomic_cmpxchg(p + 10, seen, seen + 2)) != seen;) seen = old;
      #ifdef cl_khr_int64_base_atomics
      #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
      atom_sub(wide, 1L << 24);
      #endif
    })")
      .run("test", {{count}, {16}}, cells, wide, tickets);
  CHECK(cells.read() == std::vector{count, -count, 3 * count, -count / 2, 10 - count, count - 10,
                                    -256, 511, count, 2, 2 * count});
  CHECK(std::ranges::count(tickets.read(), 1) == count);
  SKIP_UNLESS(supports("cl_khr_int64_base_atomics"));
  CHECK(wide.read()[0] == 0);
}

TEST_CASE("a kernel with very many barriers") {
  constexpr int group = 24;
  constexpr int steps = 20;
  std::string source = R"(kernel void test(global uint* p, local uint* shared, int rounds) {
    uint l = get_local_id(0), own = p[get_global_id(0)], counter = get_group_id(0);
    for (int round = 0; round < rounds; ++round) {)";
  for (int step = 1; step <= steps; ++step)
    source +=
        "shared[l] = own; barrier(CLK_LOCAL_MEM_FENCE); counter += round;"
        "own = own * 3 + counter + shared[(l + " +
        std::to_string(step) +
        ") % 24];"
        "barrier(CLK_LOCAL_MEM_FENCE);";
  std::vector<cl_uint> expected(3 * group);
  std::iota(expected.begin(), expected.end(), 1);
  const Buffer<cl_uint> values(expected);
  Program(source + "} p[get_global_id(0)] = own; }")
      .run("test", {{expected.size()}, {group}}, values, Local{group * sizeof(cl_uint)}, 2);

  for (int step = 0, added = 0; step < 2 * steps; ++step) {
    added += step / steps;
    const std::vector<cl_uint> before = expected;
    for (int i = 0; i < 3 * group; ++i)
      expected[i] = before[i] * 3 + i / group + added +
                    before[i - i % group + (i + step % steps + 1) % group];
  }
  CHECK(values.read() == expected);
}

TEST_CASE("a kernel with very many branches") {
  constexpr int branches = 300;
  std::string source = "kernel void test(global int* p) { int i = get_global_id(0), a = p[i];";
  for (int step = 0; step < branches; ++step)
    source += "if ((a + " + std::to_string(step) + ") % 4 == 0) p[i] += a++; else a += 2;";
  std::vector<int> expected(45);
  std::iota(expected.begin(), expected.end(), 0);
  const Buffer<int> values(expected);
  Program(source + "}").run("test", {{expected.size()}}, values);

  for (int& value : expected) {
    for (int step = 0, a = value; step < branches; ++step) {
      if ((a + step) % 4 == 0)
        value += a++;
      else
        a += 2;
    }
  }
  CHECK(values.read() == expected);
}

TEST_CASE("C11 atomics") {
  SKIP_UNLESS(supports("__opencl_c_atomic_order_seq_cst"));
  SKIP_UNLESS(supports("__opencl_c_atomic_scope_device"));
  check_each_item(
      {
          {"count in local memory, with an order chosen at run time",
           R"(kernel void test(global int* out) {
                local atomic_int count;
                if (L == 0) atomic_init(&count, 1);
                barrier(CLK_LOCAL_MEM_FENCE);
                memory_order order = out[I] ? memory_order_relaxed : memory_order_acq_rel;
                atomic_fetch_add_explicit(&count, L, order, memory_scope_work_group);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[I] = atomic_load(&count);
              })",
           [](int) { return 1226; }},
          {"report the value that a failed exchange found",
           R"(kernel void test(global int* out) {
                global atomic_int* cell = (global atomic_int*)&out[I];
                int expected = 3;
                atomic_store(cell, I);
                bool swapped = atomic_compare_exchange_strong(cell, &expected, 1000);
                out[I] += expected + swapped;
              })",
           [](int i) { return i == 3 ? 1004 : 2 * i; }},
          {"exchange floats",
           R"(kernel void test(global int* out) {
                global atomic_float* cell = (global atomic_float*)&out[I];
                float expected = I;
                atomic_store(cell, 7.0f);
                atomic_compare_exchange_strong(cell, &expected, 100.0f);
                out[I] = atomic_exchange(cell, 0.5f) + expected;
              })",
           [](int i) { return i == 7 ? 107 : 14; }},
          {"set and clear flags",
           R"(kernel void test(global int* out) {
                global atomic_flag* flag = (global atomic_flag*)&out[I];
                bool first = atomic_flag_test_and_set(flag);
                if (I & 1) atomic_flag_clear(flag);
                out[I] = first + 2 * atomic_flag_test_and_set(flag);
              })",
           [](int i) { return i % 2 != 0 ? 0 : 2; }},
      },
      "-cl-std=CL3.0");
}

TEST_CASE("float atomics add, subtract and find extremes") {
  SKIP_UNLESS(supports("cl_ext_float_atomics"));
  const Buffer<float> cells({0.5F, 0, 0, 0});
  Program(R"(kernel void test(global atomic_float* p) {
      float x = get_global_id(0);
      atomic_fetch_add(p, x); atomic_fetch_sub(p + 1, 0.25f);
      atomic_fetch_min(p + 2, 5 - x); atomic_fetch_max(p + 3, x);
    })",
          "-cl-std=CL3.0")
      .run("test", {{1000}}, cells);
  CHECK(cells.read() == std::vector{499500.5F, -250.0F, -994.0F, 999.0F});
}

TEST_CASE("relaxed atomics of 64 bits take effect when their results are unused") {
  SKIP_UNLESS(supports("cl_khr_int64_extended_atomics"));
  constexpr cl_long unit = cl_long{1} << 32;
  const Buffer<cl_long> cells({0, 5, -5, -1, 1, -1, 0, 0});
  Program(R"(
    #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
    kernel void test(global long* p) {
      long i = get_global_id(0), x = (i - 100) << 32;
      atom_add(p, i << 32); atom_min(p + 1, x); atom_max(p + 2, x);
      atom_min((global ulong*)p + 3, x); atom_max((global ulong*)p + 4, x);
      atom_and(p + 5, ~(1L << (32 + i % 8))); atom_or(p + 6, 1L << (32 + i % 9));
      atom_xor(p + 7, (i + 1) << 32);
    })")
      .run("test", {{256}}, cells);
  CHECK(cells.read() == std::vector<cl_long>{32640 * unit, -100 * unit, 155 * unit, 0, -unit,
                                             ~(255 * unit), 511 * unit, 256 * unit});
}

TEST_CASE("relaxed float sums take effect when their results are unused") {
  SKIP_UNLESS(supports("cl_ext_float_atomics"));
  const auto check = [](auto start, const std::string& type) {
    const Buffer<decltype(start)> cells({start, 0});
    Program(R"(kernel void test(global ATOMIC* p) {
        atomic_fetch_add_explicit(p, get_global_id(0), memory_order_relaxed, memory_scope_device);
        atomic_fetch_add_explicit(p + 1, 0x1p-140f, memory_order_relaxed, memory_scope_device);
      })",
            "-cl-std=CL3.0 -DATOMIC=atomic_" + type)
        .run("test", {{256}}, cells);
    CHECK(cells.read() == std::vector<decltype(start)>{32640.5, 0x1p-132});
  };
  check(0.5F, "float");
  if (supports("__opencl_c_ext_fp64_global_atomic_add")) check(0.5, "double");
}

// A work-item's place in its sub-group.
struct Lane {
  int item;
  int index;
  int size;   // Of this sub-group.
  int width;  // Of a whole one.

  int first_item() const { return item - index; }
  // Over the items of lanes [from, to) that `takes_part`.
  int sum(int from, int to, const std::function<bool(int)>& takes_part = nullptr) const {
    int total = 0;
    for (int other = first_item() + from; other < first_item() + std::min(to, size); ++other)
      if (!takes_part || takes_part(other)) total += other;
    return total;
  }
};

struct SubGroupCase {
  const char* extension;
  const char* expression;
  std::function<int(const Lane&)> expected;
};

bool is_odd(int item) { return item % 2 != 0; }

// `LANE` and `SIZE` are as in Lane. Reads of other lanes stay within the smallest sub-group.
std::vector<SubGroupCase> sub_group_cases() {
  const char* core = "__opencl_c_subgroups";
  const char* ballot = "cl_khr_subgroup_ballot";
  const char* vote = "cl_khr_subgroup_non_uniform_vote";
  const char* arithmetic = "cl_khr_subgroup_non_uniform_arithmetic";
  return {
      {core, "LANE + 100 * SIZE", [](const Lane& l) { return l.index + 100 * l.size; }},
      {core, "get_sub_group_id() + 100 * get_num_sub_groups()",
       [](const Lane& l) {
         return l.item % group_size / l.width + 100 * ((group_size + l.width - 1) / l.width);
       }},
      {core, "sub_group_reduce_add(I)", [](const Lane& l) { return l.sum(0, l.size); }},
      {core, "sub_group_scan_exclusive_add((long)I)",
       [](const Lane& l) { return l.sum(0, l.index); }},
      {core, "sub_group_scan_inclusive_max(-(float)I)",
       [](const Lane& l) { return -l.first_item(); }},
      {core, "sub_group_broadcast(I, SIZE - 1)",
       [](const Lane& l) { return l.first_item() + l.size - 1; }},
      {core, "!!sub_group_any(I == 0) + 2 * !!sub_group_all(I != 149)",
       [](const Lane& l) { return (l.first_item() == 0) + 2 * (l.first_item() + l.size != 150); }},
      {"cl_khr_subgroup_extended_types", "sub_group_broadcast((short3)(0, 1, I), 0).z",
       [](const Lane& l) { return l.first_item(); }},
      {vote, "LANE > 0 && sub_group_elect()", [](const Lane& l) { return l.index == 1; }},
      {vote, "I % 2 && sub_group_non_uniform_all_equal(I % 2 + 0.5f)",
       [](const Lane& l) { return is_odd(l.item); }},
      {ballot, "LANE > 0 ? sub_group_broadcast_first(I) : 0",
       [](const Lane& l) { return l.index > 0 ? l.first_item() + 1 : 0; }},
      {ballot, "sub_group_ballot_exclusive_scan(sub_group_ballot(LANE % 2))",
       [](const Lane& l) { return l.index / 2; }},
      {ballot, "sub_group_ballot_find_msb(sub_group_ballot(1))",
       [](const Lane& l) { return l.size - 1; }},
      {ballot, "sub_group_ballot_bit_count(get_sub_group_gt_mask())",
       [](const Lane& l) { return l.width - 1 - l.index; }},
      {ballot, "!!sub_group_inverse_ballot(sub_group_ballot(I % 3))",
       [](const Lane& l) { return l.item % 3 != 0; }},
      {arithmetic, "I % 2 ? sub_group_non_uniform_scan_inclusive_add(I) : 0",
       [](const Lane& l) { return is_odd(l.item) ? l.sum(0, l.index + 1, is_odd) : 0; }},
      {arithmetic, "!!sub_group_non_uniform_scan_exclusive_logical_and(LANE != 1)",
       [](const Lane& l) { return l.index <= 1; }},
      {"cl_khr_subgroup_clustered_reduce", "sub_group_clustered_reduce_add(I, 2)",
       [](const Lane& l) { return l.sum(l.index & ~1, (l.index & ~1) + 2); }},
      {"cl_khr_subgroup_shuffle", "sub_group_shuffle(I, SIZE - 1 - LANE)",
       [](const Lane& l) { return l.first_item() + l.size - 1 - l.index; }},
      {"cl_khr_subgroup_shuffle", "sub_group_shuffle_xor(I, 1)",
       [](const Lane& l) { return l.item ^ 1; }},
      {"cl_khr_subgroup_shuffle_relative", "sub_group_shuffle_up(I, LANE % 2)",
       [](const Lane& l) { return l.item & ~1; }},
      {"cl_khr_subgroup_rotate", "sub_group_clustered_rotate(I, 3, 2)",
       [](const Lane& l) { return l.item ^ 1; }},
  };
}

TEST_CASE("sub-group functions") {
  SKIP_UNLESS(supports("__opencl_c_subgroups"));
  std::vector<SubGroupCase> cases = sub_group_cases();
  std::erase_if(cases, [](const SubGroupCase& tested) { return !supports(tested.extension); });
  std::string source = R"(kernel void test(global int* out) {
    const int I = get_global_id(0), LANE = get_sub_group_local_id(), SIZE = get_sub_group_size();
    out[I] = get_max_sub_group_size();)";
  for (const SubGroupCase& tested : cases)
    source += "out += get_global_size(0); out[I] = " + std::string(tested.expression) + ";\n";
  const Buffer<int> out(item_count * (cases.size() + 1));
  Program(source + "}", "-cl-std=CL3.0").run("test", {{item_count}, {group_size}}, out);

  const std::vector<int> results = out.read();
  const int width = results[0];
  auto row = results.begin();
  for (const SubGroupCase& tested : cases) {
    std::vector<int> expected;
    for (int item = 0; item < item_count; ++item) {
      const int local = item % group_size;
      const int size = std::min(width, group_size - local / width * width);
      expected.push_back(tested.expected({item, local % width, size, width}));
    }
    row += item_count;
    INFO(tested.expression);
    CHECK(std::vector(row, row + item_count) == expected);
  }
}

}  // namespace
}  // namespace indium::test
