// When memory or threads run out, a call gives a right result or an error, and loses nothing.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"

namespace {

// The allocations of all threads are numbered, and a range of them fails.
std::atomic<int64_t> next_allocation = 0;
std::atomic<int64_t> failures_in_a_row = 0;

void* allocate(size_t size, size_t alignment) {
  const int64_t number = next_allocation++;
  void* block = nullptr;
  if ((number >= 0 && number < failures_in_a_row) || posix_memalign(&block, alignment, size) != 0)
    throw std::bad_alloc();
  return block;
}

}  // namespace

// The forms for arrays call these, unless a sanitizer has its own.
void* operator new(size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return allocate(size, std::max(static_cast<size_t>(alignment), sizeof(void*)));
}
void* operator new(size_t size, const std::nothrow_t& /*unused*/) noexcept {
  try {
    return operator new(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }

namespace indium::test {
namespace {

constexpr int64_t for_good = INT64_MAX;

bool is_shortage(cl_int code) {
  return code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES ||
         code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
         code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

// One use of the API in a context of its own. It allocates nothing itself, and stops at the first
// error.
class Session {
 public:
  explicit Session(bool builds) : builds_(builds) {}

  void run() {
    try {
      const auto own = make(clCreateContext, nullptr, 1, &device_, ignore_fault, nullptr);
      expect_call(clSetContextDestructorCallback(own, count_destruction, &calls_));
      run_commands(own);
    } catch (const Stop&) {
      // `code_` has the reason.
    }
  }

  // Whether all went well. The context's destruction shows that no object was lost.
  bool check_outcome() const {
    wait_until([&] { return calls_ == expected_calls_; });
    // A compiler that cannot be started is a failed build.
    if (!is_shortage(code_) && code_ != CL_BUILD_PROGRAM_FAILURE) check(code_);
    if (code_ == CL_SUCCESS) EXPECT(std::ranges::count(result_, builds_ ? 8 : 3) == items);
    return code_ == CL_SUCCESS;
  }

 private:
  struct Stop {};
  // Opens when it goes out of scope, whatever has happened.
  struct Gate {
    ~Gate() { check(clSetUserEventStatus(event, CL_COMPLETE)); }
    Owned<cl_event> event;
  };

  static constexpr size_t items = 1 << 15;
  static constexpr size_t bytes = items * sizeof(int);

  static void ignore_fault(const char*, const void*, size_t, void*) {}

  void must(cl_int code) {
    code_ = code;
    if (code != CL_SUCCESS) throw Stop();
  }

  void expect_call(cl_int code) {
    must(code);
    ++expected_calls_;
  }

  template <typename Handle, typename... Parameters, typename... Args>
  Owned<Handle> make(Handle (*function)(Parameters...), Args... args) {
    cl_int code = CL_SUCCESS;
    Owned object(function(args..., &code));
    must(code);
    return object;
  }

  void add_five(cl_context own, cl_command_queue on, cl_mem data) {
    const char* source = add_source;
    const auto program = make(clCreateProgramWithSource, own, 1, &source, nullptr);
    must(clBuildProgram(program, 0, nullptr, "-DUNUSED", nullptr, nullptr));
    const auto add = make(clCreateKernel, program.get(), "add");
    const int addend = 5;
    must(clSetKernelArg(add, 0, sizeof(cl_mem), &data));
    must(clSetKernelArg(add, 1, sizeof addend, &addend));
    must(launch(on, add, items));
  }

  void run_commands(cl_context own) {
    const auto first = make(clCreateCommandQueue, own, device_, CL_QUEUE_PROFILING_ENABLE);
    const auto second = make(clCreateCommandQueue, own, device_, 0);
    const auto data = make(clCreateBuffer, own, 0, bytes, nullptr);
    const auto copy = make(clCreateBuffer, own, 0, bytes, nullptr);
    expect_call(clSetMemObjectDestructorCallback(data, count_destruction, &calls_));
    {
      Gate gate{make(clCreateUserEvent, own)};
      const int value = 3;
      Owned<cl_event> ready;
      must(clEnqueueFillBuffer(first, data, &value, sizeof value, 0, bytes, 1, gate.event.address(),
                               nullptr));
      if (builds_) add_five(own, first, data);
      must(clEnqueueMarker(first, ready.address()));
      for (const cl_int trigger : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
        expect_call(clSetEventCallback(ready, trigger, count_event, &calls_));
      must(clEnqueueCopyBuffer(second, data, copy, 0, 0, bytes, 1, ready.address(), nullptr));
      if (has_svm_) must(clEnqueueSVMFree(second, 0, nullptr, nullptr, nullptr, NO_EVENTS));
    }
    must(clFinish(first));
    Owned<cl_event> mapping;
    cl_int code = CL_SUCCESS;
    void* mapped = clEnqueueMapBuffer(first, data, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr,
                                      mapping.address(), &code);
    must(code);
    // A failure must leave the mapping for another try.
    if (clEnqueueUnmapMemObject(first, data, mapped, NO_EVENTS) != CL_SUCCESS)
      must(clEnqueueUnmapMemObject(first, data, mapped, NO_EVENTS));
    must(clEnqueueReadBuffer(second, copy, CL_TRUE, 0, bytes, result_.data(), NO_EVENTS));
  }

  const bool builds_;
  const cl_device_id device_ = device();
  const bool has_svm_ = has_svm();
  Ints result_ = Ints(items);
  cl_int code_ = CL_SUCCESS;
  int expected_calls_ = 0;
  std::atomic<int> calls_ = 0;
};

void expect_success(bool builds) {
  Session session(builds);
  session.run();
  EXPECT(session.check_outcome());
}

// False if the session needs no more than `granted` allocations.
bool run_short_of_memory(bool builds, int64_t granted, int64_t failures) {
  Session session(builds);
  next_allocation = -granted;
  failures_in_a_row = failures;
  session.run();
  failures_in_a_row = 0;
  const bool has_failed = next_allocation > 0;
  EXPECT(session.check_outcome() || has_failed);
  return has_failed;
}

void fail_each_allocation(int64_t failures) {
  expect_success(true);
  int64_t granted = 0;
  while (run_short_of_memory(true, granted, failures)) ++granted;
  EXPECT(granted > 100);
  expect_success(true);
}

void limit_address_space(rlim_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  setrlimit(RLIMIT_AS, &limit);
}

// qemu-user ignores the limit.
bool can_limit_address_space() {
  limit_address_space(0);
  const bool is_refused =
      mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
  limit_address_space(RLIM_INFINITY);
  return is_refused;
}

// Each work-item writes 16 elements from end to end of its array, and adds them up again.
constexpr char private_array_source[] = R"(
  kernel void sum(global int* out, ulong step) {
    int array[COUNT];
    const int id = get_global_id(0);
    for (int i = 0; i < 16; ++i) array[COUNT - 1 - i * step] = id + i;
    BETWEEN;
    for (int i = 0; i < 16; ++i) out[id] += array[COUNT - 1 - (15 - i) * step];
  })";

// False if the array is refused.
bool run_with_private_array(uint64_t count, const std::string& between) {
  const std::string options = "-DCOUNT=" + std::to_string(count) + "UL -DBETWEEN=" + between;
  const auto program = unbuilt_program(private_array_source);
  cl_int code = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) return false;
  check(code);
  const Kernel sum(clCreateKernel(program, "sum", nullptr));
  const Buffer<int> out(4);
  sum.set_args(out, cl_ulong{(count - 1) / 15});
  code = launch(queue(), sum, out.size());
  if (code == CL_SUCCESS) code = clFinish(queue());
  if (is_shortage(code)) return false;
  check(code);
  EXPECT((out.read() == Ints{120, 136, 152, 168}));
  return true;
}

}  // namespace

TEST_CASE("any allocation may fail, once or for good", "[new]") {
  const int64_t failures = GENERATE(int64_t{1}, for_good);
  CHECK(passes_in_child([&] { fail_each_allocation(failures); }));
}

TEST_CASE("any allocation may fail on the way to the compiler", "[.slow]") {
  CHECK(passes_in_child([] {
    setenv("INDIUM_CACHE_SIZE", "0", 1);
    fail_each_allocation(1);
  }));
}

TEST_CASE("any allocation may fail while the first threads start", "[new]") {
  const int64_t failures = GENERATE(int64_t{1}, for_good);
  constexpr int64_t more_than_needed = 110;
  for (int64_t granted = 0; granted <= more_than_needed; ++granted) {
    CAPTURE(granted);
    REQUIRE(passes_in_child([&] {
      const bool has_failed = run_short_of_memory(false, granted, failures);
      EXPECT(!has_failed || granted < more_than_needed);
      expect_success(false);
    }));
  }
}

TEST_CASE("an SVM unmap that failed can be tried again", "[new][unmap]") {
  SKIP_UNLESS(holds_in_child([] { return has_svm(); }));
  CHECK(passes_in_child([] {
    auto* shared = static_cast<int*>(clSVMAlloc(context(), CL_MEM_READ_WRITE, sizeof(int), 0));
    const auto gate = user_event();
    int granted = 0;
    for (cl_int code = CL_OUT_OF_HOST_MEMORY; code != CL_SUCCESS; ++granted) {
      check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, shared, sizeof(int), NO_EVENTS));
      *shared = granted;
      // The gate keeps the failure out of the driver's threads.
      const cl_event wait = gate;
      next_allocation = -granted;
      failures_in_a_row = 1;
      code = clEnqueueSVMUnmap(queue(), shared, 1, &wait, nullptr);
      failures_in_a_row = 0;
      check(code == CL_SUCCESS ? clSetUserEventStatus(gate, CL_COMPLETE)
                               : clEnqueueSVMUnmap(queue(), shared, NO_EVENTS));
      int seen = -1;
      check(clEnqueueSVMMemcpy(queue(), CL_TRUE, &seen, shared, sizeof seen, NO_EVENTS));
      EXPECT(seen == granted);
    }
    EXPECT(granted > 1);
    clSVMFree(context(), shared);
  }));
}

TEST_CASE("the address space may end before a buffer, a kernel or a thread", "[address-space]") {
  SKIP_UNLESS(holds_in_child(can_limit_address_space));
  REQUIRE(passes_in_child([] { expect_success(true); }));  // Fills the cache.
  for (rlim_t room = 0; room < 64 << 20; room += std::clamp<rlim_t>(room / 4, 64 << 10, 2 << 20)) {
    CAPTURE(room);
    REQUIRE(passes_in_child([&] {
      Session session(true);
      limit_address_space(std::stoull(read_lines("/proc/self/statm").at(0)) * getpagesize() + room);
      session.run();
      limit_address_space(RLIM_INFINITY);
      const bool succeeded = session.check_outcome();
      EXPECT(!succeeded || room > 0);
      expect_success(true);
    }));
  }
}

TEST_CASE("a huge private array works or is refused", "[private]") {
  const std::string between = GENERATE("0", "barrier(CLK_GLOBAL_MEM_FENCE)");
  CHECK(passes_in_child([&] {
    mallopt(M_PERTURB, 0);  // Meson has malloc fill its blocks, and these have gigabytes.
    // Beyond any thread's stack, and then around the ends of 32 bits, counted in bytes or elements.
    for (const int power : {22, 24, 29, 30, 31, 32, 40, 58}) {
      try {
        run_with_private_array((uint64_t{1} << power) + 1, between);
      } catch (const std::runtime_error& error) {
        throw std::runtime_error("2^" + std::to_string(power) + " ints: " + error.what());
      }
    }
    EXPECT(run_with_private_array(1 << 10, between));
  }));
}

}  // namespace indium::test
