// Work-items that wait for each other. GPUs promise no progress within a group, so those cases run
// on CPUs alone.
#include <algorithm>
#include <numeric>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

TEST_CASE("every work-item gets a lock") {
  SKIP_UNLESS(is_cpu());
  const std::string body = GENERATE(
      "while (atomic_xchg(lock, 1)) {} ++*count; atomic_xchg(lock, 0);",
      "while (atomic_cmpxchg(lock, 0, 1) != 0) {} ++*count; *lock = 0;",
      "do { while (*lock) {} } while (atomic_or(lock, 1)); ++*count; atomic_and(lock, 0);",
      "int mine = atomic_inc(lock); while (lock[1] != mine) {} ++*count; atomic_inc(lock + 1);",
      "while (atomic_inc(lock) != 0) atomic_dec(lock); ++*count; atomic_dec(lock);",
      "int old; do old = *lock & ~1; while (atomic_cmpxchg(lock, old, old | 1) != old); ++*count; "
      "atomic_inc(lock);",
      "again: if (atomic_xchg(lock, 1)) goto again; ++*count; atomic_xchg(lock, 0);",
      "while (!try_lock(lock)) {} ++*count; atomic_xchg(lock, 0);",
      "while (atomic_inc(lock) != 0) {} ++*count; atomic_xchg(lock, 0);",
      "int mine = atomic_inc(lock); for (ulong i = 0; i < ~0UL && lock[1] != mine; ++i) {} "
      "++*count; atomic_inc(lock + 1);",
      "int old; do { old = *lock; if (old & 1) ++old; } while (atomic_cmpxchg(lock, old, old + 1) "
      "!= old); ++*count; atomic_inc(lock);",
      "int open = lock[1]; while (atomic_cmpxchg(lock, open, 1) != open) {} ++*count; *lock = 0;",
      "take(lock); ++*count; atomic_xchg(lock, 0);",
      "for (int i = 0; i < 100000 && atomic_xchg(lock, 1); ++i) {} ++*count; atomic_xchg(lock, "
      "0);");
  const std::string options = GENERATE("", "-cl-opt-disable");
  INFO(body << options);
  const Buffer<int> count(1);
  Program(
      R"(__attribute__((noinline)) bool try_lock(volatile global int* lock) { return atomic_xchg(lock, 1) == 0; }
    __attribute__((noinline)) void take(volatile global int* lock) { while (!try_lock(lock)) {} }
    kernel void test(volatile global int* count, volatile global int* lock) {)" +
          body + "}",
      options)
      .run("test", {{item_count}, {group_size}}, count, Buffer<int>(2));
  CHECK(count.read()[0] == item_count);
}

TEST_CASE("work-items wait for others of their group") {
  SKIP_UNLESS(is_cpu());
  const std::string options = GENERATE("-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable");
  check_each_item(
      {{"for the one after them", R"(kernel void test(global int* out) {
          volatile local int sums[51];
          sums[L] = -1;
          sums[50] = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          while (sums[L + 1] < 0) {}
          out[I] = sums[L] = sums[L + 1] + L;
        })",
        [](int i) { return (49 + i % 50) * (50 - i % 50) / 2; }},
       {"for all after them, on two flags in turn, and on a structure", R"(
        typedef struct { int unused, turn; } Pair;
        kernel void test(global int* out) {
          volatile local int done[50], flags[2];
          volatile local Pair pair;
          done[L] = flags[L & 1] = pair.turn = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int j = L + 1; j < 50; ++j) if (!done[j]) --j;
          done[L] = 1;
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int j = 0; flags[j & 1] != 49 - L; ++j) {}
          flags[0] = flags[1] = 50 - L;
          barrier(CLK_LOCAL_MEM_FENCE);
          Pair seen;
          do seen = pair; while (seen.turn != 49 - L);
          out[I] = pair.turn++;
        })",
        [](int i) { return 49 - i % 50; }},
       {"in a loop with barriers, which some leave early", R"(kernel void test(global int* out) {
          local atomic_int lock;
          local int total;
          if (L == 0) { atomic_init(&lock, 0); total = 0; }
          barrier(CLK_LOCAL_MEM_FENCE);
          if (L >= 40) return;
          int seen = 0;
          for (int round = 0; round < get_num_groups(0); ++round) {
            for (int open = 0; !atomic_compare_exchange_strong(&lock, &open, 1);) open = 0;
            total += round + 1;
            atomic_store(&lock, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            seen += total;
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          out[I] = seen + L;
        })",
        [](int i) { return i % 50 < 40 ? 40 * (1 + 3 + 6) + i % 50 : 0; }},
       {"and then are together for sub-group functions", R"(kernel void test(global int* out) {
          volatile local int lock;
          lock = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          int missing = 0;
          for (int round = 0; round < get_num_groups(0); ++round) {
            missing += get_sub_group_size() - sub_group_reduce_add(1);
            if ((L + round) % 3) { while (atomic_xchg(&lock, 1)) {} atomic_xchg(&lock, 0); }
          }
          out[I] = 1 + missing + get_sub_group_size() - sub_group_reduce_add(1);
        })",
        [](int) { return 1; }}},
      options);
}

TEST_CASE("a sub-group keeps what it read under a lock") {
  SKIP_UNLESS(is_cpu());
  const Buffer<int> out(std::vector<int>(64, -1));
  Program(R"(kernel void test(global int* out, global int* next, global atomic_int* lock) {
    bool leads = get_sub_group_local_id() == 0;
    if (leads) while (atomic_exchange_explicit(lock, 1, memory_order_acquire)) {}
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    int ticket = *next;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    if (leads) { *next = ticket + 1; atomic_store_explicit(lock, 0, memory_order_release); }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (leads) out[get_sub_group_id()] = ticket;
  })",
          "-cl-std=CL3.0")
      .run("test", {{64}, {64}}, out, Buffer<int>(1), Buffer<int>(1));
  std::vector<int> tickets = out.read();
  std::erase(tickets, -1);
  std::ranges::sort(tickets);
  std::vector<int> expected(tickets.size());
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(tickets.size() > 1);
  CHECK(tickets == expected);
}

TEST_CASE("a work-item keeps what it read before it changed it") {
  check_each_item({{"across a barrier", R"(kernel void test(global int* out) {
      global int* first = out + I - L;
      int before = *first;
      if (L == 0) *first = before + 5;
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (L == 0) first[1] = before + 1;
    })",
                    [](int i) { return i % 50 == 0   ? 5
                                       : i % 50 == 1 ? 1
                                                     : 0; }}});
}

TEST_CASE("a work-item keeps what it read before it wrote through another argument") {
  const Buffer<int> out(1);
  const Buffer<int> cell(1);
  Program(R"(kernel void test(global int* out, global int* from, global int* to) {
    int before = *from;
    if (get_local_id(0) == 0) *to = 7;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = before + 1;
  })")
      .run("test", {{256}, {256}}, out, cell, cell);
  CHECK(out.read()[0] == 1);
}

TEST_CASE("OpenCL 1.2 fences keep a sum inside its lock") {
  const int turns = is_cpu() ? 200'000 : 20;
  const size_t group = GENERATE(1, 16);
  const Buffer<int> cell(2);
  Program(R"(kernel void test(global int* cell, int turns) {
    for (int turn = 0; turn < turns && get_local_id(0) == 0;) {
      if (atomic_cmpxchg(cell, 0, 1) != 0) continue;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      cell[1] += 1;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      atomic_xchg(cell, 0);
      ++turn;
    }
  })")
      .run("test", {{(is_cpu() ? 2 : 1) * group}, {group}}, cell, turns);
  CHECK(cell.read() == std::vector{0, (is_cpu() ? 2 : 1) * turns});
}

TEST_CASE("groups that each have a core wait for each other") {
  const size_t cores = info<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_MAX_COMPUTE_UNITS);
  SKIP_UNLESS(is_cpu() && cores > 1);
  const std::string body = GENERATE(
      "if (get_local_id(0) == 0) { atomic_add(arrived, 16); while (atomic_add(arrived, 0) < "
      "get_global_size(0)) {} } barrier(CLK_GLOBAL_MEM_FENCE);",
      "local uint seen; atomic_inc(arrived); for (uint count = 0; count < get_global_size(0);) { "
      "if (get_local_id(0) == 0) seen = *arrived; barrier(CLK_LOCAL_MEM_FENCE); count = seen; "
      "barrier(CLK_LOCAL_MEM_FENCE); }",
      "atomic_inc(arrived); for (ulong i = 0; i < ~0UL && *arrived < get_global_size(0); ++i) {}",
      "atomic_inc(arrived); while (*arrived < get_global_size(0)) {}");
  const Kernel kernel =
      Program("kernel void test(volatile global uint* arrived) {" + body + "}").kernel("test");
  // Short launches come between, after which the next is expected to be short too.
  for (const size_t groups : {cores, size_t{1}, size_t{1}, size_t{1}, size_t{1}, cores}) {
    const Buffer<cl_uint> arrived(1);
    kernel.run({{16 * groups}, {16}}, arrived);
    CHECK(arrived.read()[0] == 16 * groups);
  }
}

TEST_CASE("any number of groups wait for the one before") {
  SKIP_UNLESS(is_cpu());
  const Buffer<int> sums(500);
  Program(R"(kernel void test(volatile global int* sums) {
    int group = get_group_id(0);
    if (get_local_id(0) != 0) return;
    while (group > 0 && sums[group - 1] == 0) {}
    sums[group] = (group > 0 ? sums[group - 1] : 0) + 2;
  })")
      .run("test", {{4 * sums.size()}, {4}}, sums);
  CHECK(sums.read().back() == 1000);
}

TEST_CASE("a sub-group is whole again after its work-items have parted") {
  const std::string options = GENERATE("-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable");
  const auto always_one = [](int) { return 1; };
  check_each_item(
      {{"in a loop that tries a lock", R"(kernel void test(global int* out) {
          volatile local int lock;
          lock = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int tries = 0, done = 0; !done && tries < 20000; ++tries)
            if (atomic_cmpxchg(&lock, 0, 1) == 0) { mem_fence(CLK_LOCAL_MEM_FENCE); atomic_xchg(&lock, 0); done = 1; }
          out[I] = 1 + sub_group_reduce_add(1) - get_sub_group_size() +
                   sub_group_non_uniform_reduce_add(1) - get_sub_group_size();
        })",
        always_one},
       {"at a join that some pass by", R"(kernel void test(global int* out) {
          uint lane = get_sub_group_local_id(), size = get_sub_group_size();
          for (int round = 0; round < get_num_groups(0); ++round) {
            if (lane & 1) {
              for (int j = 0; j < lane; ++j) atomic_add(out + I, 0);
              if (lane & 2) continue;
            }
            out[I] += sub_group_non_uniform_reduce_add(1) - (size - size / 4);
          }
          out[I] += 1 + sub_group_reduce_add(1) - size;
        })",
        always_one},
       {"in each trip of a loop that they leave one by one", R"(kernel void test(global int* out) {
          uint size = get_sub_group_size();
          int wrong = 0;
          for (uint trip = 0; trip <= get_sub_group_local_id(); ++trip)
            wrong += sub_group_non_uniform_reduce_add(1) != size - trip;
          out[I] = 1 + wrong + sub_group_reduce_add(1) - size;
        })",
        always_one}},
      options);
}

}  // namespace
}  // namespace indium::test
