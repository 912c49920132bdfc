#include <algorithm>
#include <climits>
#include <numeric>
#include <span>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {
namespace {

constexpr const char* collectives = R"(
  kernel void run(global const int* in, global long* out) {
    size_t i = get_group_id(0) * get_local_size(0) * get_local_size(1) + get_local_linear_id();
    int x = in[i];
    out += 8 * i;
    out[0] = work_group_reduce_add(x);
    out[1] = work_group_scan_inclusive_add((long)x << 32);
    out[2] = work_group_scan_exclusive_min(x);
    out[3] = work_group_broadcast(x, get_local_size(0) - 1, 0);
    out[4] = work_group_reduce_max((float)x);
    out[5] = work_group_scan_exclusive_add((float)x);
    out[6] = work_group_any(x == 48) != 0;
    out[7] = work_group_all(x != 48) != 0;
  })";

std::vector<int64_t> expected_collectives(std::span<const int> group, size_t width) {
  const bool found = std::ranges::count(group, 48) != 0;
  const int total = std::accumulate(group.begin(), group.end(), 0);
  const int largest = std::ranges::max(group);
  std::vector<int64_t> results;
  int64_t sum = 0;
  int least = INT_MAX;
  for (const int x : group) {
    results.insert(results.end(),
                   {total, (sum + x) << 32, least, group[width - 1], largest, sum, found, !found});
    sum += x;
    least = std::min(least, x);
  }
  return results;
}

}  // namespace

TEST_CASE("work-group collectives work for groups of any size") {
  SKIP_UNLESS(supports("__opencl_c_work_group_collective_functions"));
  const Kernel kernel = Program(collectives, "-cl-std=CL3.0").kernel("run");
  const auto largest =
      info<size_t>(clGetKernelWorkGroupInfo, kernel, device(), CL_KERNEL_WORK_GROUP_SIZE);
  for (const auto& [width, height] :
       std::vector<std::pair<size_t, size_t>>{{1, 1}, {5, 3}, {64, 1}, {largest / 2 - 1, 2}}) {
    const size_t size = width * height;
    std::vector<int> in(3 * size);
    for (size_t i = 0; i < in.size(); ++i) in[i] = static_cast<int>(i * 37 % 101) - 50;
    const Buffer<int64_t> out(8 * in.size());
    kernel.run({{3 * width, height}, {width, height}}, Buffer(in), out);
    std::vector<int64_t> expected;
    for (size_t first = 0; first < in.size(); first += size)
      for (const int64_t result : expected_collectives(std::span(in).subspan(first, size), width))
        expected.push_back(result);
    INFO(width << " x " << height);
    CHECK((out.read() == expected));
  }
}

TEST_CASE("asynchronous copies move every element, with and without strides") {
  std::vector<int16_t> in(2 * 4 * 21);
  std::iota(in.begin(), in.end(), 0);
  const Buffer<int16_t> out(in.size());
  Program(R"(kernel void run(global const short4* in, global short4* out) {
               local short4 tile[21];
               event_t done = async_work_group_strided_copy(tile, in + get_group_id(0), 21, 2, 0);
               wait_group_events(1, &done);
               done = async_work_group_copy(out + 21 * get_group_id(0), tile, 21, 0);
               wait_group_events(1, &done);
             })")
      .run("run", {{6, 2}, {3, 2}}, Buffer(in), out);
  std::vector<int16_t> expected;
  for (size_t i = 0; i < in.size(); ++i)
    expected.push_back(in[i % 84 / 4 * 8 + i / 84 * 4 + i % 4]);
  CHECK(out.read() == expected);
}

}  // namespace indium::test
