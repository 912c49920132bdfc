// Residency and device faults. These need the ICD of discrete_driver.cpp, so they are hidden from
// a plain run.
#include <atomic>
#include <thread>

#include "tests/api/discrete_driver.hpp"
#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

// A context of the first few devices, and a queue and an `add` kernel for them.
struct Devices {
  explicit Devices(size_t count) {
    std::vector<cl_device_id> devices(count);
    check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
    shared = new_context(devices);
    for (cl_device_id each : devices)
      queues.push_back(create(clCreateCommandQueue, shared.get(), each, 0));
    const auto program = unbuilt_program(add_source, shared);
    check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    add = Kernel(clCreateKernel(program, "add", nullptr));
  }

  Owned<cl_context> shared;
  std::vector<Owned<cl_command_queue>> queues;
  Kernel add;
};

}  // namespace

TEST_CASE("devices write disjoint sub-buffers at once", "[.discrete]") {
  const size_t count = GENERATE(2, 3);
  const Devices devices(count);
  Ints expected = counting(32 * (count + 1));
  const auto whole = create(clCreateBuffer, devices.shared.get(), CL_MEM_COPY_HOST_PTR,
                            expected.size() * sizeof(int), expected.data());
  for (size_t i = 0; i < count; ++i) {
    const auto part = sub_buffer(whole, 128 * i, 128);
    devices.add.set_args(part, 1000 * static_cast<int>(i + 1));
    check(launch(devices.queues[i], devices.add, 32));
    for (size_t j = 0; j < 32; ++j) expected[32 * i + j] += 1000 * (i + 1);
  }
  for (const auto& each : devices.queues) check(clFinish(each));
  for (const auto& each : devices.queues) CHECK(read_ints(each, whole) == expected);
}

TEST_CASE("random work across devices matches the host's", "[.discrete]") {
  const size_t count = GENERATE(2, 3);
  const cl_mem_flags flags = GENERATE(CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR);
  constexpr size_t size = 256;
  const Devices devices(count);
  Ints expected = counting(size);
  Ints host = expected;
  auto whole = create(clCreateBuffer, devices.shared.get(), flags, size * sizeof(int), host.data());
  unsigned seed = 1;
  auto below = [&](size_t limit) { return rand_r(&seed) % limit; };

  // Only events order the steps, so residency must be settled when they run.
  const auto gate = create(clCreateUserEvent, devices.shared.get());
  check(clRetainEvent(gate));
  Owned<cl_event> last(gate.get());
  for (int step = 0; step < 300; ++step) {
    const cl_command_queue on = devices.queues[below(count)];
    const size_t first = below(size / 64) * 32;
    const size_t length = 1 + below(size / 2 - first);
    check(clEnqueueBarrierWithWaitList(on, 1, last.address(), nullptr));
    switch (below(4)) {
      case 0: {
        const auto part = sub_buffer(whole, first * 4, length * 4);
        devices.add.set_args(part, step);
        check(launch(on, devices.add, length));
        for (size_t i = 0; i < length; ++i) expected[first + i] += step;
        break;
      }
      case 1:
        check(clEnqueueFillBuffer(on, whole, &step, 4, (size - length) * 4, 4, NO_EVENTS));
        expected[size - length] = step;
        break;
      case 2: {
        const size_t to = size / 2 + below(size / 2 - length + 1);
        check(clEnqueueCopyBuffer(on, whole, whole, first * 4, to * 4, length * 4, NO_EVENTS));
        std::copy_n(&expected[first], length, &expected[to]);
        break;
      }
      default:
        check(clEnqueueMigrateMemObjects(on, 1, whole.address(),
                                         below(2) * CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    }
    last = {};
    check(clEnqueueMarker(on, last.address()));
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, last.address()));
  CHECK(read_ints(devices.queues[0], whole) == expected);
}

TEST_CASE("coarse-grained SVM moves between devices", "[.discrete]") {
  const Devices devices(3);
  auto* shared = static_cast<int*>(clSVMAlloc(devices.shared, 0, 8, 0));
  const int zero = 0;
  check(clEnqueueSVMMemFill(devices.queues[1], shared, &zero, 4, 8, NO_EVENTS));
  check(clFinish(devices.queues[1]));
  check(clSetKernelArgSVMPointer(devices.add, 0, shared));
  for (const int index : {0, 2, 1, 0}) {
    devices.add.set_arg(1, index + 1);
    check(launch(devices.queues[index], devices.add, 2));
    check(clFinish(devices.queues[index]));
  }
  check(clEnqueueSVMMap(devices.queues[1], CL_TRUE, CL_MAP_READ, shared, 8, NO_EVENTS));
  CHECK(Ints(shared, shared + 2) == Ints{7, 7});

  check(clSetKernelArgSVMPointer(devices.add, 0, &zero));
  CHECK(launch(devices.queues[0], devices.add, 1) == CL_INVALID_OPERATION);
}

TEST_CASE("a device's fault reaches its event, the context and the next blocking call",
          "[.discrete]") {
  const uint32_t pattern = GENERATE(as<uint32_t>{}, refused_pattern, fatal_pattern);
  std::atomic<bool> told = false;
  auto on_fault = [](const char* reason, const void*, size_t, void* flag) {
    *static_cast<std::atomic<bool>*>(flag) = reason == std::string(fault_reason);
  };
  const cl_device_id only = device();
  const auto own = create(clCreateContext, nullptr, 1, &only, on_fault, &told);
  const auto on = create(clCreateCommandQueue, own.get(), only, 0);
  const auto buffer = create(clCreateBuffer, own.get(), 0, 4, nullptr);
  Owned<cl_event> failed, dependent;
  check(clEnqueueFillBuffer(on, buffer, &pattern, 4, 0, 4, 0, nullptr, failed.address()));
  check(clEnqueueMarkerWithWaitList(on, 1, failed.address(), dependent.address()));

  CHECK(clFinish(on) == CL_OUT_OF_RESOURCES);
  CHECK(clFinish(on) == CL_SUCCESS);
  CHECK(status(failed) == CL_OUT_OF_RESOURCES);
  CHECK(status(dependent) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  while (!told) std::this_thread::yield();
}

}  // namespace indium::test
