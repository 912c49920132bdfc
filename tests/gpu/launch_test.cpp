// What GPU drivers do in ways of their own.
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/common/grid.hpp"
#include "tests/api/fixture.hpp"
#include "tests/support/random.hpp"

namespace indium::test {

TEST_CASE("a grid's parts hold each work-item once, and keep to the limits") {
  const abi::HiddenFields grid{
      .global_size = {23, 9, 4}, .enqueued_local_size = {4, 2, 2}, .group_count = {6, 5, 2}};
  const abi::Extent3 most_groups = GENERATE(abi::Extent3{99, 99, 99}, abi::Extent3{2, 3, 1});
  const uint64_t growth = GENERATE(0, 1, 5, 40);
  Ints seen(23 * 9 * 4);
  const auto visit = [&](const common::GridPart& part) {
    const uint64_t items = part.groups() * part.items_per_group();
    for (uint64_t item = 0; item < items; ++item) {
      abi::Extent3 id{};
      for (uint64_t axis = 0, rest = item; axis < 3; ++axis) {
        const uint64_t width = part.group_count[axis] * part.group_size[axis];
        id[axis] = part.first_group[axis] * grid.enqueued_local_size[axis] + rest % width;
        rest /= width;
      }
      ++seen.at(id[0] + 23 * (id[1] + 9 * id[2]));
    }
    for (size_t axis = 0; axis < 3; ++axis) CHECK(part.group_count[axis] <= most_groups[axis]);
  };
  for (uint64_t taken = 0, most = 1 + growth; taken < 6 * 5 * 2; most += growth) {
    const common::GroupBox box = common::next_groups(grid, taken, most);
    CHECK(box.groups() <= most);
    taken += box.groups();
    common::for_each_part(grid, box, most_groups, visit);
  }
  CHECK(seen == Ints(seen.size(), 1));
}

TEST_CASE("a grid with more rows of groups than a dispatch has runs every work-item once") {
  const Buffer<int> seen(3 * 131'075);
  Program(R"(kernel void count(global int* seen) {
    seen[get_global_linear_id()] += 1 + (get_group_id(1) != get_global_id(1) / 2);
  })",
          "-cl-std=CL3.0")
      .run("count", {{3, 131'075}, {3, 2}}, seen);
  CHECK((seen.read() == Ints(seen.size(), 1)));
}

TEST_CASE("kernels with little and much private memory take turns") {
  const Program program(R"(
    #define KERNEL(name, size) kernel void name(global int* p) { \
      int own[size], i = get_global_id(0);                       \
      for (int k = 0; k < size; ++k) own[k] = p[i] + k;          \
      barrier(CLK_LOCAL_MEM_FENCE);                              \
      p[i] = own[(p[i] - i) % size + 1];                         \
    }
    KERNEL(little, 150) KERNEL(much, 900))");
  const Buffer<int> data(counting(512));
  for (const char* name : {"little", "much", "little"}) {
    const Kernel kernel = program.kernel(name);
    kernel.set_args(data);
    check(launch(queue(), kernel, data.size()));
  }
  CHECK(data.read() == counting(512, 7));
}

TEST_CASE("a constant brings a negative index back into its array") {
  const Buffer<int> data({-19, 1, 0, 0});
  Program(R"(kernel void reach(global int* p) {
    local int tile[100];
    int own[100], k = p[0];
    for (int i = 0; i < 100; ++i) own[i] = tile[i] = i + p[1];
    int* either = p[1] != 0 ? (int*)tile : (int*)p;
    p[2] = own[k + 20];
    p[3] = either[k + 21L];
  })",
          "-cl-std=CL3.0")
      .run("reach", {{1}}, data);
  CHECK(data.read() == Ints{-19, 1, 2, 3});
}

TEST_CASE("a huge private array gives right results or an error, and the queue lives on") {
  const std::string size = GENERATE("20000", "60000", "50000000", "1073741830");
  const Kernel kernel = Program(R"(kernel void ends(global int* p) {
    volatile int own[SIZE];
    own[p[0]] = 3;
    own[SIZE - 1 - p[0]] = 4;
    p[0] = own[0] * own[SIZE - 1];
  })",
                                "-DSIZE=" + size)
                            .kernel("ends");
  const Buffer<int> data(1);
  kernel.set_args(data);
  cl_int code = launch(queue(), kernel, 1);
  if (code == CL_SUCCESS) code = clFinish(queue());
  CHECK((code == CL_SUCCESS || (size != "20000" && code == CL_OUT_OF_RESOURCES)));
  CHECK(data.read()[0] == (code == CL_SUCCESS ? 12 : 0));
}

TEST_CASE("a kernel runs in the largest group that it reports") {
  const std::string count = GENERATE("2", "200");  // Of values that are live at once.
  const Kernel kernel = Program(R"(kernel void mix(global volatile int* p) {
    int values[COUNT], sum = 0;
    #pragma unroll
    for (int k = 0; k < COUNT; ++k) values[k] = p[get_local_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    #pragma unroll
    for (int k = 0; k < COUNT; ++k) sum += values[k] ^ p[get_local_id(0) ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[get_local_id(0)] = sum;
  })",
                                "-DCOUNT=" + count)
                            .kernel("mix");
  const auto size =
      info<size_t>(clGetKernelWorkGroupInfo, kernel, device(), CL_KERNEL_WORK_GROUP_SIZE);
  const Buffer<int> data(counting(size));
  kernel.run({{size}, {size}}, data);
  CHECK(data.read() == Ints(size, std::stoi(count)));
}

TEST_CASE("a load after an acquire sees what a release has published") {
  const Buffer<int> data({0, 0, 0});
  Program(R"(kernel void pass(global int* p) {
    global atomic_int* flag = (global atomic_int*)p;
    p[1 + get_global_id(0)] = 7;
    atomic_fetch_add_explicit(flag, 1, memory_order_release, memory_scope_device);
    while (atomic_load_explicit(flag, memory_order_acquire, memory_scope_device) == 0) {}
    p[2] = p[1 + get_local_id(0)];
  })",
          "-cl-std=CL3.0")
      .run("pass", {{1}}, data);
  CHECK(data.read() == Ints{1, 7, 7});
}

TEST_CASE("a long run of loads is right, also beside a constant that looks like a clause") {
  const Buffer<int> data(counting(64 * 16));
  Program(R"(kernel void run(global int* p) {
    p += get_global_id(0);
    int values[60];
    #pragma unroll
    for (int k = 0; k < 60; ++k) values[k] = p[k * 16];
    #pragma unroll
    for (int k = 0; k < 60; ++k) p[k * 16] = values[59 - k] ^ 0xbf850030;
  })")
      .run("run", {{1}}, data);
  const Ints result = data.read();
  for (int k = 0; k < 60; ++k) CHECK((result[k * 16] ^ 0xbf850030) == (59U - k) * 16);
}

TEST_CASE("a sub-group may wait for any other, if the device says so") {
  SKIP_UNLESS(
      info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS));
  const Buffer<int> turn(1);
  Program(R"(kernel void take_turns(global atomic_int* turn) {
    while (atomic_load_explicit(turn, memory_order_relaxed) < sub_group_broadcast(get_local_id(0), 0)) {}
    atomic_fetch_add_explicit(turn, 1, memory_order_relaxed);
  })",
          "-cl-std=CL3.0")
      .run("take_turns", {{128}, {128}}, turn);
  CHECK(turn.read()[0] == 128);
}

TEST_CASE("a forked child is refused the GPU, and leaves its parent's memory alone") {
  auto data = std::make_unique<Buffer<int>>(counting(64));
  add_kernel().run({{64}}, *data, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    int first = 0;
    const cl_int code = clEnqueueReadBuffer(queue(), *data, CL_TRUE, 0, 4, &first, NO_EVENTS);
    data.reset();
    _exit(code == CL_SUCCESS);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  add_kernel().run({{64}}, *data, 1);
  CHECK(data->read() == counting(64, 2));
}

}  // namespace indium::test
