// Heavy use gives right results and leaves nothing behind.
#include <malloc.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"
#include "tests/support/random.hpp"

// Null unless a sanitizer has replaced malloc.
extern "C" [[gnu::weak]] size_t sanitizer_heap_bytes() asm(
    "__sanitizer_get_current_allocated_bytes");

namespace indium::test {
namespace {

constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
// For what is made once: threads, variants of a kernel and the allocator's own caches.
constexpr int64_t slack = 512 << 10;

// The heap in use, and kernels' machine code.
int64_t memory_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  uint64_t bytes = sanitizer_heap_bytes ? sanitizer_heap_bytes() : heap.uordblks + heap.hblkhd;
  for (const std::string& line : read_lines("/proc/self/maps")) {
    if (line.find(" r-xp 00000000 00:00 0 ") == std::string::npos) continue;
    size_t dash = 0;
    bytes -= std::stoull(line, &dash, 16);
    bytes += std::stoull(line.substr(dash + 1), nullptr, 16);
  }
  return static_cast<int64_t>(bytes);
}

void expect_growth_below(int64_t limit, int64_t before) {
  const int64_t growth = memory_in_use() - before;
  if (growth >= limit)
    throw std::runtime_error("memory grew by " + std::to_string(growth) + " bytes");
}

// The first rounds fill what is kept for reuse. The others must add nothing to it.
void expect_flat_memory(int rounds, const std::function<void()>& round, int first_rounds = 1) {
  for (int i = 0; i < first_rounds; ++i) round();
  const int64_t memory = memory_in_use();
  const size_t descriptors = list_folder("/proc/self/fd").size();
  for (int i = 1; i < rounds; ++i) round();
  expect_growth_below(slack, memory);
  constexpr size_t most_compilers = 8;
  EXPECT(list_folder("/proc/self/fd").size() <= descriptors + most_compilers);
}

void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

void build_and_run(int constant) {
  const Buffer<int> data(1);
  Program("kernel void set(global int* p) { *p = N; }", "-DN=" + std::to_string(constant))
      .run("set", {{1}}, data);
  EXPECT(data.read() == Ints{constant});
}

// Events, callbacks, maps and views, on a queue and a buffer that other threads use too.
void mix_commands(cl_command_queue shared, cl_mem totals, int thread, std::atomic<int>& calls) {
  constexpr size_t bytes = 4096;
  const auto own = new_queue(thread % 2 == 0 ? out_of_order : CL_QUEUE_PROFILING_ENABLE);
  const auto part = sub_buffer(totals, thread * bytes, bytes);
  const Kernel add = add_kernel();
  add.set_args(part.get(), 1);
  auto gate = user_event();
  Owned<cl_event> filled;
  Owned<cl_event> added;
  const size_t items = bytes / sizeof(int);
  check(clSetMemObjectDestructorCallback(part, count_destruction, &calls));
  check(clEnqueueFillBuffer(own, part, &thread, sizeof thread, 0, bytes, 1, gate.address(),
                            filled.address()));
  check(clEnqueueNDRangeKernel(shared, add, 1, nullptr, &items, nullptr, 1, filled.address(),
                               added.address()));
  check(clSetEventCallback(added, CL_COMPLETE, count_event, &calls));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  auto* mapped = static_cast<int*>(clEnqueueMapBuffer(own, part, CL_TRUE, CL_MAP_READ, 0, bytes, 1,
                                                      added.address(), nullptr, nullptr));
  EXPECT(mapped && Ints(mapped, mapped + items) == Ints(items, thread + 1));
  check(clEnqueueUnmapMemObject(own, part, mapped, NO_EVENTS));
  check(clFinish(own));
}

// Releases every kind of object in a random order, while commands that need them are pending.
void release_in_any_order(Random& random) {
  std::atomic<int> destroyed = 0;
  Ints result(4);
  std::vector<std::function<void()>> steps;
  const auto keep = [&](auto object) {
    const auto handle = object.get();
    *object.address() = nullptr;
    steps.emplace_back([handle] { release(handle); });
    return handle;
  };
  const cl_context own = keep(new_context());
  const cl_command_queue first = keep(create(clCreateCommandQueue, own, device(), 0));
  const cl_command_queue second = keep(create(clCreateCommandQueue, own, device(), out_of_order));
  const cl_program program = keep(unbuilt_program(add_source, own));
  check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  const cl_kernel add = keep(create(clCreateKernel, program, "add"));
  const cl_mem whole = keep(create(clCreateBuffer, own, CL_MEM_COPY_HOST_PTR, 16, result.data()));
  const cl_mem part = keep(sub_buffer(whole, 0, 8));
  keep(create(clCreateSampler, own, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
  const cl_event gate = keep(create(clCreateUserEvent, own));
  check(clSetContextDestructorCallback(own, count_destruction, &destroyed));
  check(clSetMemObjectDestructorCallback(whole, count_destruction, &destroyed));

  const int addend = 5;
  const size_t items = 2;
  Owned<cl_event> added;
  check(clSetKernelArg(add, 0, sizeof(cl_mem), &part));
  check(clSetKernelArg(add, 1, sizeof addend, &addend));
  check(clEnqueueNDRangeKernel(first, add, 1, nullptr, &items, nullptr, 1, &gate, added.address()));
  check(clEnqueueReadBuffer(second, whole, CL_FALSE, 0, 16, result.data(), 1, added.address(),
                            nullptr));
  keep(std::move(added));
  check(clRetainEvent(gate));
  steps.emplace_back([gate] { check(clSetUserEventStatus(Owned(gate), CL_COMPLETE)); });

  for (size_t left = steps.size(); left > 0; --left) {
    std::swap(steps[random.below(left)], steps[left - 1]);
    steps[left - 1]();
  }
  wait_until([&] { return destroyed == 2; });
  EXPECT((result == Ints{5, 5, 0, 0}));
}

// Enqueues as fast as it may while commands are ending. To the library, a worker that has lost its
// core looks like a long kernel, behind which they may pile up, so this waits until it is back.
class Flood {
 public:
  void enqueue(const Kernel& kernel) {
    const size_t items = 1;
    cl_event* event = ++count_ % watched_every == 0 ? watched_.emplace_back().address() : nullptr;
    check(clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &items, nullptr, 0, nullptr, event));
    if (event == nullptr) return;
    if (count_ - last_progress_ > standstill) wait_until([&] { return oldest_has_ended(); });
    for (; oldest_has_ended(); last_progress_ = count_) watched_.pop_front();
  }

 private:
  // Both count enqueues.
  static constexpr int watched_every = 16;
  static constexpr int standstill = 256;

  bool oldest_has_ended() const {
    return !watched_.empty() && status(watched_.front()) <= CL_COMPLETE;
  }

  std::deque<Owned<cl_event>> watched_;
  int count_ = 0;
  int last_progress_ = 0;
};

}  // namespace

TEST_CASE("many threads share a context") {
  CHECK(passes_in_child([] {
    constexpr int threads = 16;
    constexpr int repeats = 20;
    const Buffer<char> totals(threads * 4096);
    const auto shared = new_queue();
    const auto round = [&] {
      std::atomic<int> calls = 0;
      in_threads(threads, [&](int thread) {
        build_and_run(thread % 4);
        for (int i = 0; i < repeats; ++i) mix_commands(shared, totals, thread, calls);
      });
      wait_until([&] { return calls == 2 * threads * repeats; });
    };
    // What is kept depends on how many threads have met, which takes some rounds to peak.
    expect_flat_memory(10, round, 10);
  }));
}

TEST_CASE("a million enqueues need no more memory than a few thousand") {
  const std::string extra = GENERATE("", "if (n < 0) printf(\"never\");");
  CHECK(passes_in_child([&] {
    constexpr int64_t backlog = 16 << 20;
    const Buffer<int> data(1);
    const Kernel add =
        Program("kernel void add(global int* p, int n) { *p += n; " + extra + "}").kernel("add");
    add.run({{1}}, data, 1);
    const int64_t before = memory_in_use();
    Flood flood;
    for (int i = 1; i < 1'000'000; ++i) {
      flood.enqueue(add);
      if (i % 50'000 == 0) expect_growth_below(backlog, before);
    }
    EXPECT(data.read() == Ints{1'000'000});
    flood = {};
    expect_growth_below(slack, before);
  }));
}

TEST_CASE("a chain of 100,000 events is freed as it runs, though its last is held") {
  CHECK(passes_in_child([] {
    const Owned<cl_command_queue> queues[] = {new_queue(), new_queue(out_of_order)};
    Owned<cl_event> last;
    check(clEnqueueMarker(queues[0], last.address()));
    expect_flat_memory(10, [&] {
      for (int i = 0; i < 10'000; ++i) {
        Owned<cl_event> next;
        check(clEnqueueMarkerWithWaitList(queues[i / 3 % 2], 1, last.address(), next.address()));
        last = std::move(next);
      }
      check(clWaitForEvents(1, last.address()));
    });
  }));
}

TEST_CASE("100,000 held commands take memory in proportion, and give it back in any order") {
  const bool has_wait_lists = GENERATE(true, false);
  CHECK(passes_in_child([&] {
    constexpr int64_t count = 100'000;
    constexpr int64_t bytes_for_each = 1500;
    const auto own = new_queue(out_of_order);
    const auto gate = user_event();
    check(clEnqueueBarrier(own));
    check(clFinish(own));
    const int64_t before = memory_in_use();
    {
      std::vector<Owned<cl_event>> events(count);
      cl_event previous = gate;
      for (int64_t i = 0; i < count; previous = events[i++]) {
        const cl_uint waits = has_wait_lists || i == 0 ? 1 : 0;
        const auto enqueue =
            i % 3 == 0 ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList;
        check(enqueue(own, waits, waits != 0 ? &previous : nullptr, events[i].address()));
        if (i % 5000 == 0) expect_growth_below(slack + count * 8 + i * bytes_for_each, before);
      }
      Random random(1);
      for (int64_t i = 0; i < count / 2; ++i) events[random.below(count - 1)] = {};
      EXPECT(status(events.back()) == CL_QUEUED);
      check(clSetUserEventStatus(gate, CL_COMPLETE));
      check(clFinish(own));
      EXPECT(status(events.back()) == CL_COMPLETE);
    }
    expect_growth_below(slack + count * 8, before);
  }));
}

TEST_CASE("objects may be released in any order") {
  CHECK(passes_in_child([] {
    Random random(2);
    expect_flat_memory(1000, [&] { release_in_any_order(random); });
  }));
}

TEST_CASE("thousands of builds of a few programs leave nothing behind") {
  CHECK(passes_in_child([] {
    expect_flat_memory(750, [] {
      for (int constant = 0; constant < 4; ++constant) build_and_run(constant);
    });
  }));
}

TEST_CASE("thousands of builds of different programs leave nothing behind", "[.slow]") {
  CHECK(passes_in_child([] {
    setenv("INDIUM_CACHE_SIZE", "0", 1);
    int constant = 0;
    expect_flat_memory(2000, [&] { build_and_run(constant++); });
  }));
}

}  // namespace indium::test
