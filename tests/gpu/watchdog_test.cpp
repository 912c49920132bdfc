// Cases for a simulator that keeps time or is told to hang. watchdog_test.py sets that up.
#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

// Enough work-items to give each compute unit some.
size_t device_width() {
  return 128 * size_t{info<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_MAX_COMPUTE_UNITS)};
}

bool is_available() { return info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_AVAILABLE); }

}  // namespace

TEST_CASE("a long launch runs each work-item once", "[.long-launch]") {
  const size_t width = device_width() * 3 + 1;
  const Buffer<int> seen(width * 10 * 7);
  Program("kernel void count(global int* seen) { ++seen[get_global_linear_id()]; }",
          "-cl-std=CL3.0")
      .run("count", {{width, 10, 7}, {64, 2, 1}}, seen);
  CHECK((seen.read() == Ints(seen.size(), 1)));
}

TEST_CASE("a launch becomes long through an argument", "[.long-loop]") {
  const Kernel kernel = Program(R"(kernel void climb(global volatile int* p, int steps) {
    int height = get_global_id(0);
    #pragma nounroll
    for (int step = 0; step < steps; ++step) height = height * 3 % 65536;
    p[get_global_id(0)] = height;
  })")
                            .kernel("climb");
  const Buffer<int> heights(16 * device_width());
  for (const int steps : {1, 1, 256}) {
    kernel.run({{heights.size()}}, heights, steps);
    Ints expected = counting(heights.size());
    for (int& height : expected)
      for (int step = 0; step < steps; ++step) height = height * 3 % 65536;
    CHECK((heights.read() == expected));
  }
}

TEST_CASE("a launch becomes long through smaller groups", "[.small-groups]") {
  const Buffer<int> data(4 * device_width());
  const Kernel add = add_kernel();
  for (const size_t group : {256, 256, 1}) add.run({{data.size()}, {group}}, data, 1);
  CHECK((data.read() == Ints(data.size(), 3)));
}

TEST_CASE("a queue of launches runs them all", "[.queue]") {
  const Buffer<int> data(device_width());
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const Owned<cl_event> gate = user_event();
  check(clEnqueueBarrierWithWaitList(queue(), 1, std::array{gate.get()}.data(), nullptr));
  for (int round = 0; round < 100; ++round) check(launch(queue(), add, data.size()));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue()) == CL_SUCCESS);
  CHECK((data.read() == Ints(data.size(), 100)));
}

TEST_CASE("one command fails, and the device goes on", "[.one-failure]") {
  const auto data = create(clCreateBuffer, context(), 0, 256, nullptr);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  check(launch(queue(), add, 64));
  CHECK(clFinish(queue()) == CL_OUT_OF_RESOURCES);
  const Buffer<int> later(counting(64));
  add.run({{64}}, later, 1);
  CHECK(later.read() == counting(64, 1));
  CHECK(is_available());
}

TEST_CASE("a GPU reset fails the work in flight, and all that follows", "[.reset]") {
  const auto data = create(clCreateBuffer, context(), 0, 256, nullptr);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  const size_t size = 64;
  for (int round = 0; round < 2; ++round) {
    std::array<Owned<cl_event>, 3> events;
    for (Owned<cl_event>& event : events)
      check(clEnqueueNDRangeKernel(queue(), add, 1, nullptr, &size, nullptr, 0, nullptr,
                                   event.address()));
    CHECK(clFinish(queue()) == CL_OUT_OF_RESOURCES);
    for (const Owned<cl_event>& event : events) CHECK(status(event) == CL_OUT_OF_RESOURCES);
  }
  CHECK_FALSE(is_available());
}

}  // namespace indium::test
