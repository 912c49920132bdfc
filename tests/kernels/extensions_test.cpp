// The kernel clock and atomics on halves.
#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

TEST_CASE("the clock goes on while a kernel works") {
  SKIP_UNLESS(supports("cl_khr_kernel_clock"));
  const std::string scope = GENERATE("device", "work_group", "sub_group");
  const Buffer<cl_ulong> times(2 * 64);
  const Buffer<int> counter(1);
  Program(R"(kernel void run(global ulong* times, global int* counter) {
    times[2 * get_global_id(0)] = clock_read_)" +
          scope + R"(();
    for (int step = 0; step < 500; ++step) atomic_inc(counter);
    times[2 * get_global_id(0) + 1] = as_ulong(clock_read_hilo_)" +
          scope + R"(());
  })")
      .run("run", {{64}}, times, counter);
  const std::vector<cl_ulong> read = times.read();
  for (size_t at = 0; at < read.size(); at += 2) CHECK(read[at] < read[at + 1]);
}

TEST_CASE("atomics on neighbouring halves do not disturb each other") {
  SKIP_UNLESS(supports("__opencl_c_ext_fp16_global_atomic_add"));
  const std::string cells = GENERATE("outside", "inside");
  const Buffer<float> out(7);
  Program(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void run(global atomic_half* outside, global float* out) {
      local atomic_half inside[7];
      int i = get_local_id(0);
      if (i < 7) atomic_store(CELLS + i, (half)10);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      atomic_fetch_add(CELLS, (half)0.5f);
      atomic_fetch_sub_explicit(CELLS + 1, (half)2, memory_order_relaxed, memory_scope_work_group);
      atomic_fetch_min(CELLS + 2, (half)(3 - i));
      atomic_fetch_max(CELLS + 3, (half)i);
      if (i == 5) atomic_store(CELLS + 5, atomic_exchange(CELLS + 4, (half)-1.5f) + (half)1);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (i < 7) out[i] = atomic_load(CELLS + i);
    })",
          "-cl-std=CL3.0 -DCELLS=" + cells)
      .run("run", {{64}, {64}}, Buffer<cl_half>(7), out);
  CHECK(out.read() == std::vector<float>{42, -118, -60, 63, -1.5, 11, 10});
}

}  // namespace
}  // namespace indium::test
