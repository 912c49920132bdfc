// Queues and the event graph.
#include <atomic>
#include <thread>
#include <utility>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

Owned<cl_event> fill(cl_command_queue on, cl_mem buffer, int value,
                     const std::vector<cl_event>& after = {}) {
  Owned<cl_event> event;
  check(clEnqueueFillBuffer(on, buffer, &value, sizeof value, 0, sizeof value, after.size(),
                            after.empty() ? nullptr : after.data(), event.address()));
  return event;
}

cl_int wait_for(cl_event event) { return clWaitForEvents(1, &event); }

// What callbacks were told, which may come on another thread.
class Statuses {
 public:
  void listen(cl_event event, cl_int trigger) {
    auto note = [](cl_event, cl_int status, void* self) {
      static_cast<Statuses*>(self)->seen_.fetch_add(status < 0 ? 1000 : 1 << (3 * status));
      static_cast<Statuses*>(self)->calls_++;
    };
    check(clSetEventCallback(event, trigger, note, this));
  }
  // An octal digit for each status, and 1000 for each error.
  int after(int calls) const {
    while (calls_ < calls) std::this_thread::yield();
    return seen_;
  }

 private:
  std::atomic<int> seen_ = 0;
  std::atomic<int> calls_ = 0;
};

}  // namespace

TEST_CASE("a queue checks and keeps its properties") {
  using List = std::vector<cl_queue_properties>;
  auto error = [](List list) {
    return creation_error(clCreateCommandQueueWithProperties, context(), device(), list.data());
  };
  CHECK(error({0x7fff, 0, 0}) == CL_INVALID_VALUE);
  CHECK(error({CL_QUEUE_PROPERTIES, 1 << 20, 0}) == CL_INVALID_VALUE);
  CHECK(error({CL_QUEUE_SIZE, 16, 0}) == CL_INVALID_VALUE);
  CHECK(creation_error(clCreateCommandQueue, context(), nullptr, 0) == CL_INVALID_DEVICE);

  const List list = {CL_QUEUE_PROPERTIES, out_of_order, 0};
  const auto made = create(clCreateCommandQueueWithProperties, context(), device(), list.data());
  CHECK(info_list<cl_queue_properties>(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES_ARRAY) ==
        list);
  CHECK(info<cl_bitfield>(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES) == out_of_order);
  CHECK(clGetCommandQueueInfo(made, CL_QUEUE_SIZE, 0, nullptr, nullptr) ==
        CL_INVALID_COMMAND_QUEUE);
}

TEST_CASE("wait lists are checked") {
  const auto elsewhere = new_context();
  auto foreign = create(clCreateUserEvent, elsewhere.get());
  auto gate = user_event();
  const cl_event null = nullptr;
  CHECK(clEnqueueMarkerWithWaitList(queue(), 1, nullptr, nullptr) == CL_INVALID_EVENT_WAIT_LIST);
  CHECK(clEnqueueMarkerWithWaitList(queue(), 0, gate.address(), nullptr) ==
        CL_INVALID_EVENT_WAIT_LIST);
  CHECK(clEnqueueMarkerWithWaitList(queue(), 1, &null, nullptr) == CL_INVALID_EVENT_WAIT_LIST);
  CHECK(clEnqueueMarkerWithWaitList(queue(), 1, foreign.address(), nullptr) == CL_INVALID_CONTEXT);
  CHECK(clEnqueueWaitForEvents(queue(), 1, &null) == CL_INVALID_EVENT);
  CHECK(clEnqueueMarker(queue(), nullptr) == CL_INVALID_VALUE);
  const cl_event mixed[] = {gate, foreign};
  CHECK(clWaitForEvents(2, mixed) == CL_INVALID_CONTEXT);
}

TEST_CASE("a user event holds back an in-order queue") {
  const Buffer<int> data(1);
  const auto own = new_queue();
  const auto gate = user_event();
  const auto first = fill(own, data, 1, {gate});
  const auto second = fill(own, data, 2);
  CHECK(data.read() == Ints{0});
  CHECK(status(gate) == CL_SUBMITTED);
  CHECK(status(second) == CL_QUEUED);

  CHECK(clSetUserEventStatus(gate, CL_RUNNING) == CL_INVALID_VALUE);
  CHECK(clSetUserEventStatus(first, CL_COMPLETE) == CL_INVALID_EVENT);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE) == CL_INVALID_OPERATION);
  CHECK(wait_for(second) == CL_SUCCESS);
  CHECK(status(first) == CL_COMPLETE);
  CHECK(data.read() == Ints{2});
}

TEST_CASE("in an out-of-order queue, only barriers hold back later commands") {
  const Buffer<int> data(1);
  const auto own = new_queue(out_of_order);
  const auto gate = user_event();
  const auto held = fill(own, data, 1, {gate});
  Owned<cl_event> marker;
  check(clEnqueueMarkerWithWaitList(own, 0, nullptr, marker.address()));
  CHECK(wait_for(fill(own, data, 2)) == CL_SUCCESS);
  check(clEnqueueBarrier(own));
  const auto last = fill(own, data, 3);
  CHECK(data.read() == Ints{2});
  CHECK(status(marker) == CL_QUEUED);
  CHECK(status(last) == CL_QUEUED);

  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(own));
  CHECK(status(marker) == CL_COMPLETE);
  CHECK(data.read() == Ints{3});
}

TEST_CASE("failure follows wait lists, and leaves the queue usable") {
  const Buffer<int> data(1);
  const auto other = new_queue();
  auto gate = user_event();
  const auto first = fill(queue(), data, 1, {gate});
  const auto second = fill(other, data, 2, {first});
  Statuses statuses;
  statuses.listen(second, CL_COMPLETE);
  check(clSetUserEventStatus(gate, -7));

  CHECK(wait_for(second) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(status(gate) == -7);
  CHECK(status(first) < 0);
  CHECK(statuses.after(1) == 1000);
  int value = 5;
  CHECK(clEnqueueReadBuffer(queue(), data, CL_TRUE, 0, sizeof value, &value, 1, gate.address(),
                            nullptr) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(value == 5);
  CHECK(data.read() == Ints{0});
}

TEST_CASE("a chain of 100,000 events ends, whether it succeeds or fails") {
  const cl_int outcome = GENERATE(CL_COMPLETE, -1);
  const Owned<cl_command_queue> queues[] = {new_queue(), new_queue(out_of_order)};
  const auto gate = user_event();
  check(clRetainEvent(gate));
  Owned<cl_event> last(gate.get());
  for (int i = 0; i < 100'000; ++i) {
    Owned<cl_event> next;
    check(clEnqueueMarkerWithWaitList(queues[i / 100 % 2], 1, last.address(), next.address()));
    last = std::move(next);
  }
  check(clSetUserEventStatus(gate, outcome));
  CHECK((wait_for(last) == CL_SUCCESS) == (outcome == CL_COMPLETE));
}

TEST_CASE("each callback runs once, with the status that it waited for") {
  const Buffer<int> data(1);
  const auto gate = user_event();
  const auto event = fill(queue(), data, 1, {gate});
  Statuses statuses;
  for (const cl_int trigger : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
    statuses.listen(event, trigger);
  CHECK(statuses.after(0) == 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(statuses.after(3) == 0111);
  statuses.listen(event, CL_RUNNING);
  CHECK(statuses.after(4) == 0121);
  CHECK(clSetEventCallback(event, CL_COMPLETE, nullptr, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("callbacks may complete further events, to any depth") {
  std::vector<Owned<cl_event>> events;
  events.push_back(user_event());
  auto pass_on = [](cl_event, cl_int, void* next) {
    clSetUserEventStatus(static_cast<cl_event>(next), CL_COMPLETE);
  };
  for (int i = 0; i < 50'000; ++i) {
    events.push_back(user_event());
    check(clSetEventCallback(events[i], CL_COMPLETE, pass_on, events.back().get()));
  }
  check(clSetUserEventStatus(events.front(), CL_COMPLETE));
  CHECK(wait_for(events.back()) == CL_SUCCESS);
}

TEST_CASE("profiling times are in order, and only there when asked for") {
  const Buffer<int> data(1);
  const auto profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
  const auto gate = user_event();
  const auto event = fill(profiled, data, 1, {gate});
  auto error = [](cl_event of) {
    return clGetEventProfilingInfo(of, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr);
  };
  CHECK(error(event) == CL_PROFILING_INFO_NOT_AVAILABLE);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(wait_for(event));
  cl_ulong previous = 1;
  for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE;
       ++name) {
    const auto time = info<cl_ulong>(clGetEventProfilingInfo, event, name);
    CHECK(std::exchange(previous, time) <= time);
  }
  const auto untimed = fill(queue(), data, 2);
  check(wait_for(untimed));
  CHECK(error(untimed) == CL_PROFILING_INFO_NOT_AVAILABLE);
  CHECK(error(gate) == CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_CASE("commands outlive the objects that they use") {
  const Buffer<int> data({1, 2});
  const auto gate = user_event();
  Owned<cl_event> done;
  {
    const auto own = new_queue();
    const Buffer<int> source({10, 20});
    const Kernel add = Program(add_source).kernel("add");
    add.set_args(source, 1);
    const cl_event wait = gate;
    check(clEnqueueBarrierWithWaitList(own, 1, &wait, nullptr));
    check(launch(own, add, 2));
    add.set_arg(1, 100);
    check(clEnqueueCopyBuffer(own, source, data, 0, 0, 8, 0, nullptr, done.address()));
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(wait_for(done));
  CHECK(info<cl_uint>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_COPY_BUFFER);
  CHECK(data.read() == Ints{11, 21});
}

TEST_CASE("many threads share a queue") {
  constexpr int threads = 4;
  constexpr int launches = 3000;
  const Buffer<int> data(16);
  std::atomic<int> failures = 0;
  std::vector<std::thread> running;
  for (int t = 0; t < threads; ++t)
    running.emplace_back([&] {
      const Kernel add = add_kernel();
      add.set_args(data, 1);
      for (int i = 0; i < launches; ++i) {
        failures += launch(queue(), add, data.size()) != CL_SUCCESS;
        if (i % 1000 == 0) failures += clFinish(queue()) != CL_SUCCESS;
      }
    });
  for (std::thread& thread : running) thread.join();
  CHECK(failures == 0);
  CHECK(data.read() == Ints(16, threads * launches));
}

TEST_CASE("a native kernel gets a copy of its arguments, with pointers for buffers") {
  struct Args {
    void* buffer;
    int factor;
  };
  Buffer<int> data({1, 2});
  Args args{data.get(), 3};
  const void* location = &args.buffer;
  auto scale = [](void* given) {
    const auto* copy = static_cast<Args*>(given);
    static_cast<int*>(copy->buffer)[1] *= copy->factor;
  };
  const cl_int code = clEnqueueNativeKernel(queue(), scale, &args, sizeof args, 1, data.address(),
                                            &location, NO_EVENTS);
  args.factor = 0;
  const bool is_supported =
      CL_EXEC_NATIVE_KERNEL &
      info<cl_bitfield>(clGetDeviceInfo, device(), CL_DEVICE_EXECUTION_CAPABILITIES);
  CHECK(code == (is_supported ? CL_SUCCESS : CL_INVALID_OPERATION));
  CHECK(data.read() == Ints{1, is_supported ? 6 : 2});
  CHECK(clEnqueueNativeKernel(queue(), scale, nullptr, 4, 0, nullptr, nullptr, NO_EVENTS) ==
        CL_INVALID_VALUE);
}

}  // namespace indium::test
