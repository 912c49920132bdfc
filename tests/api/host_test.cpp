// The library in hosts that are set up in unusual ways.
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"

namespace indium::test {
namespace {

void add_works() {
  const Buffer<int> data(1 << 20);
  add_kernel().run({{data.size()}}, data, 3);
  EXPECT(data.read() == Ints(data.size(), 3));
}

// It leaves the command to the library's threads.
void launch_and_poll(const Kernel& kernel, size_t items) {
  Owned<cl_event> done;
  check(clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &items, nullptr, 0, nullptr,
                               done.address()));
  wait_until([&] { return status(done) <= CL_COMPLETE; });
}

std::vector<std::string> children() {
  std::vector<std::string> found;
  for (const std::string& process : list_folder("/proc"))
    if (std::ranges::count(read_lines("/proc/" + process + "/status"),
                           "PPid:\t" + std::to_string(getpid()) + '\n') != 0)
      found.push_back(process);
  return found;
}

}  // namespace

TEST_CASE("the application's crash handler sees a kernel's fault") {
  SKIP_UNLESS(holds_in_child(is_cpu));
  CHECK(passes_in_child([] {
    std::signal(SIGSEGV, [](int) { _exit(0); });
    const Kernel stray =
        Program("kernel void k(ulong address) { *(global int*)address = 1; }").kernel("k");
    stray.set_args(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    launch_and_poll(stray, 1);
    EXPECT(!"the store faults");
  }));
}

TEST_CASE("a process that adopts orphans is left with no zombie") {
  SKIP_UNLESS(holds_in_child([] { return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0; }));
  CHECK(passes_in_child([] {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setenv("INDIUM_CACHE_SIZE", "0", 1);
    const Program program(add_source);
    const std::vector<std::string> compilers = children();
    EXPECT(compilers.size() == 1);
    kill(std::stoi(compilers[0]), SIGKILL);
    wait_until([] { return children().empty(); });
  }));
}

TEST_CASE("kernels run where writable memory may never become executable") {
  static constexpr int set_mdwe = 65, refuse_exec_gain = 1;  // From Linux 6.3 on.
  const auto forbid = [] { return prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) == 0; };
  SKIP_UNLESS(holds_in_child(forbid));
  // lavapipe's own code is compiled just in time.
  SKIP_UNLESS(holds_in_child([] {
    return !info_string(clGetDeviceInfo, device(), CL_DEVICE_NAME).starts_with("vulkan (llvmpipe");
  }));
  CHECK(passes_in_child([&] {
    forbid();
    add_works();
  }));
}

TEST_CASE("workers follow an affinity mask that is narrowed late") {
  const bool have_started = GENERATE(false, true);
  SKIP_UNLESS(holds_in_child(is_cpu));
  CHECK(passes_in_child([&] {
    const Kernel where = add_kernel();
    const Buffer<int> data(1 << 22);
    where.set_args(data, 1);
    if (have_started) launch_and_poll(where, data.size());
    cpu_set_t only{};
    CPU_SET(sched_getcpu(), &only);
    sched_setaffinity(0, sizeof only, &only);
    const auto has_followed = [&](const std::string& thread) {
      cpu_set_t own{};
      return read_lines("/proc/self/task/" + thread + "/comm") !=
                 std::vector<std::string>{"indium-worker\n"} ||
             (sched_getaffinity(std::stoi(thread), sizeof own, &own) == 0 &&
              CPU_EQUAL(&own, &only));
    };
    // A worker looks when it wakes.
    wait_until([&] {
      launch_and_poll(where, data.size());
      usleep(2000);
      return std::ranges::all_of(list_folder("/proc/self/task"), has_followed);
    });
  }));
}

TEST_CASE("no number of enqueues waits for a kernel that is running") {
  SKIP_UNLESS(holds_in_child([] { return has_svm(CL_DEVICE_SVM_ATOMICS); }));
  CHECK(passes_in_child([] {
    const Program program(
        R"(kernel void wait(global atomic_int* flag) { while (!atomic_load(flag)); }
                             kernel void print(global int* flag) { if (flag[1]++ < 0) printf("x"); })",
        "-cl-std=CL3.0");
    std::array<std::atomic<int>, 2> flag{};
    const Kernel wait = program.kernel("wait"), print = program.kernel("print");
    for (const Kernel* kernel : {&wait, &print})
      check(clSetKernelArgSVMPointer(*kernel, 0, flag.data()));
    check(launch(queue(), wait, 1));
    for (int count = 0; count < 20'000; ++count) check(launch(queue(), print, 1));
    flag[0] = 1;
    check(clFinish(queue()));
    EXPECT(flag[1] == 20'000);
  }));
}

TEST_CASE("an error that repeats is told once") {
  CHECK(passes_in_child([] {
    setenv("INDIUM_DEBUG", "errors", 1);
    const std::string told = capture_output([] {
      dup2(STDOUT_FILENO, STDERR_FILENO);
      for (const cl_device_info name : {1, 2, 1, 1, 2})
        clGetDeviceInfo(device(), name, 0, nullptr, nullptr);
    });
    EXPECT(std::ranges::count(told, '\n') == 2);
  }));
}

}  // namespace indium::test
