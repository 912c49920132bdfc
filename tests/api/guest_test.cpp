// The library's manners in its host process.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstring>
#include <limits>
#include <set>

#include "tests/api/fixture.hpp"
#include "tests/api/process.hpp"

// The C library's own clone, which ThreadSanitizer does not wrap.
extern "C" int plain_clone(int (*body)(void*), void* stack, int flags, void* argument,
                           ...) asm("__clone");

namespace indium::test {
namespace {

using Strings = std::vector<std::string>;

void forbid_cache() { setenv("INDIUM_CACHE_SIZE", "0", 1); }

// Starts every kind of thread, and the compiler too if the cache lacks something.
void use_library() {
  static std::atomic<int> calls;
  calls = 0;
  const Buffer<int> data(1 << 12);
  const Kernel add = add_kernel();
  add.set_args(data, 1);
  Owned<cl_event> marker;
  check(launch(queue(), add, data.size()));
  check(clEnqueueMarker(queue(), marker.address()));
  check(clSetEventCallback(marker, CL_COMPLETE, count_event, &calls));
  wait_until([] { return calls == 1; });
  add.run({{data.size()}}, data, 2);
  EXPECT(data.read() == Ints(data.size(), 3));
}

bool has_no_child() { return waitpid(-1, nullptr, WNOHANG | __WALL) == -1 && errno == ECHILD; }

// qemu-user makes an ordinary child of a clone that has no exit signal, or refuses it.
bool can_hide_child() {
  alignas(16) static std::byte stack[1 << 16];
  const pid_t child =
      plain_clone([](void*) { return 0; }, std::end(stack), CLONE_VM | CLONE_VFORK, nullptr);
  return child > 0 && waitpid(child, nullptr, __WCLONE) == child;
}

// Loaded libraries whose paths have `part` in them.
size_t count_loaded(const char* part) {
  std::pair<const char*, size_t> search = {part, 0};
  auto count = [](dl_phdr_info* object, size_t, void* data) {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    found += std::strstr(object->dlpi_name, wanted) != nullptr;
    return 0;
  };
  dl_iterate_phdr(count, &search);
  return search.second;
}

// NVIDIA's library has a thread of its own, and shuts down in an exit handler of its own.
bool uses_cuda() { return count_loaded("libcuda.so") != 0; }

// So may a Vulkan driver. Mesa's also bring LLVM, and descriptors of their own.
bool uses_mesa() { return count_loaded("libvulkan_") != 0; }
bool uses_vendor_library() {
  return uses_cuda() || uses_mesa() || count_loaded("libGLX_nvidia") != 0;
}

// The lines that start with one of `keys`, from the status of each of the library's threads.
Strings library_threads(const Strings& keys) {
  Strings found;
  for (const std::string& thread : list_folder("/proc/self/task")) {
    const Strings lines = read_lines("/proc/self/task/" + thread + "/status");
    if (lines.empty() || !lines.front().starts_with("Name:\tindium-")) continue;
    for (const std::string& line : lines)
      for (const std::string& key : keys)
        if (line.starts_with(key)) found.push_back(line);
  }
  return found;
}

std::vector<uintptr_t> signal_state() {
  std::vector<uintptr_t> state;
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    state.insert(state.end(),
                 {reinterpret_cast<uintptr_t>(action.sa_handler), uintptr_t(action.sa_flags),
                  uintptr_t(sigismember(&blocked, number))});
  }
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  state.push_back(reinterpret_cast<uintptr_t>(stack.ss_sp));
  return state;
}

// Those that a program which the application started would get.
std::set<int> inheritable_descriptors() {
  std::set<int> found;
  for (const std::string& name : list_folder("/proc/self/fd"))
    if (fcntl(std::stoi(name), F_GETFD) == 0) found.insert(std::stoi(name));
  return found;
}

void wait_by_polling(cl_event event) {
  wait_until([&] { return status(event) <= CL_COMPLETE; });
}

}  // namespace

TEST_CASE("listing devices starts no thread or process") {
  CHECK(passes_in_child([] {
    const Strings threads = list_folder("/proc/self/task");
    for (const cl_device_info name : {CL_DEVICE_NAME, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS})
      info_string(clGetDeviceInfo, device(), name);
    EXPECT(list_folder("/proc/self/task") == threads || uses_vendor_library());
    EXPECT(library_threads({"Name:"}).empty());
    EXPECT(has_no_child());
  }));
}

TEST_CASE("the library adds no LLVM to the process") {
  SKIP_UNLESS(holds_in_child([] { return device() != nullptr && !uses_mesa(); }));
  CHECK(passes_in_child([] {
    forbid_cache();
    const auto load_code = [] {
      return info<size_t>(clGetKernelWorkGroupInfo, add_kernel(), device(),
                          CL_KERNEL_WORK_GROUP_SIZE);
    };
    const auto count_compilers = [] { return count_loaded("LLVM") + count_loaded("clang-cpp"); };
    EXPECT(load_code() > 0 && count_loaded("IndiumOpenCL") == 1 && count_compilers() == 0);
    // A simulator loads an LLVM of its own once it has code to run.
    use_library();
    EXPECT(count_compilers() == 0 || count_loaded("simulator.so") == 1);
  }));
}

TEST_CASE("signal handlers and masks are untouched, and the library's threads take no signal") {
  CHECK(passes_in_child([] {
    const auto before = signal_state();
    forbid_cache();
    use_library();
    EXPECT(signal_state() == before);

    const Strings masks = library_threads({"SigBlk:"});
    EXPECT(!masks.empty());
    for (const std::string& mask : masks)
      for (const int number : {SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGPIPE, SIGUSR1, SIGRTMAX})
        EXPECT(std::stoull(mask.substr(7), nullptr, 16) >> (number - 1) & 1);
  }));
}

TEST_CASE("the compiler is not a child of the application") {
  static std::atomic<int> signals;
  const bool ignores_children = GENERATE(false, true);
  if (!ignores_children) SKIP_UNLESS(holds_in_child(can_hide_child));
  CHECK(passes_in_child([&] {
    std::signal(
        SIGCHLD, ignores_children ? SIG_IGN : +[](int) { ++signals; });
    forbid_cache();
    use_library();
    EXPECT(signals == 0);
    EXPECT(has_no_child());
  }));
}

TEST_CASE("the floating-point mode is neither changed nor obeyed") {
  // Rounding up would change each result, and each operation would trap.
  static constexpr char source[] = R"(
    kernel void sum(global float* p) {
      p[0] += p[1];
      p[2] *= p[2];
      printf("%.1f\n", p[3]);
    })";
  static constexpr float infinity = std::numeric_limits<float>::infinity();
  const bool traps = GENERATE(false, true);
  CHECK(passes_in_child([&] {
    const std::vector<float> input = {1, 1e-10F, 1e30F, 0.21F};
    const float color[] = {0x1.020202p-1F, std::numeric_limits<float>::quiet_NaN(), 0.2F, 1};
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    if (traps) feenableexcept(FE_ALL_EXCEPT);
    const int enabled = fegetexcept();

    use_library();
    const Buffer<float> data(input);
    const Kernel sum = Program(source).kernel("sum");
    for (int round = 0; round < 20; ++round) {
      data.write(input);
      EXPECT(capture_output([&] { sum.run({{1}}, data); }) == "0.2\n");
      EXPECT((data.read() == std::vector{1.0F, 1e-10F, infinity, 0.21F}));
    }
    const Image image(CL_MEM_OBJECT_IMAGE1D, {CL_RGBA, CL_UNORM_INT8}, {1});
    const Size3 origin = {0, 0, 0};
    const Size3 region = {1, 1, 1};
    check(clEnqueueFillImage(queue(), image, color, origin.data(), region.data(), NO_EVENTS));
    EXPECT((image.read<uint8_t>() == std::vector<uint8_t>{128, 0, 51, 255}));

    EXPECT(std::fegetround() == FE_UPWARD);
    EXPECT(fegetexcept() == enabled);
    EXPECT(std::fetestexcept(FE_ALL_EXCEPT) == 0);
  }));
}

TEST_CASE("the locale, the environment and the working directory are untouched") {
  CHECK(passes_in_child([] {
    const auto state = [] {
      char folder[4096];
      Strings all = {std::setlocale(LC_ALL, nullptr), getcwd(folder, sizeof folder)};
      for (char** variable = environ; *variable; ++variable) all.emplace_back(*variable);
      return all;
    };
    EXPECT(std::setlocale(LC_ALL, "C.UTF-8") != nullptr);
    static const locale_t own = duplocale(LC_GLOBAL_LOCALE);
    uselocale(own);
    forbid_cache();
    const Strings before = state();
    const Program program("kernel void say() { printf(\"%.1f\", 1.5f); }");
    EXPECT(capture_output([&] { program.run("say", {{1}}); }) == "1.5");
    EXPECT(state() == before);
    EXPECT(uselocale(nullptr) == own);
  }));
}

TEST_CASE("the library shares no descriptor with the application's children or the compiler") {
  CHECK(passes_in_child([] {
    int ends[2];
    EXPECT(pipe2(ends, O_NONBLOCK) == 0);
    const std::set<int> before = inheritable_descriptors();
    forbid_cache();
    use_library();
    EXPECT(inheritable_descriptors() == before || uses_mesa());
    close(ends[1]);
    char byte = 0;
    EXPECT(read(ends[0], &byte, 1) == 0);  // No process has kept the other end.
  }));
}

TEST_CASE("standard streams that the application has closed stay closed") {
  CHECK(passes_in_child([] {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    forbid_cache();
    use_library();
    EXPECT(fcntl(STDIN_FILENO, F_GETFD) == -1 && fcntl(STDOUT_FILENO, F_GETFD) == -1);
  }));
}

TEST_CASE("idle queues, and queues that wait for a user event, wake no thread") {
  CHECK(passes_in_child([] {
    use_library();
    static const auto held = new_queue();
    static auto gate = user_event();
    check(clEnqueueBarrierWithWaitList(held, 1, gate.address(), nullptr));
    const Strings keys = {"State:", "voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"};
    // Threads take a moment to fall asleep, and a busy machine may stretch it.
    bool is_quiet = false;
    for (int attempt = 0; attempt < 20 && !is_quiet; ++attempt) {
      usleep(50'000);
      const Strings before = library_threads(keys);
      EXPECT(!before.empty());
      sleep(1);
      is_quiet = library_threads(keys) == before &&
                 std::ranges::count(before, "State:\tR (running)\n") == 0;
    }
    EXPECT(is_quiet);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clFinish(held));
  }));
}

TEST_CASE("the library exports its ICD entry points only, and survives dlclose") {
  CHECK(passes_in_child([] {
    void* library = dlopen(INDIUM_LIBRARY, RTLD_NOW);
    const auto list =
        reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(library, "clIcdGetPlatformIDsKHR"));
    EXPECT(dlsym(library, "clCreateBuffer") == nullptr);
    cl_platform_id found = nullptr;
    check(list(1, &found, nullptr));

    // The loader has not opened the library, so this drops its last reference.
    cl_device_id first = nullptr;
    check(clGetDeviceIDs(found, CL_DEVICE_TYPE_ALL, 1, &first, nullptr));
    const auto own = new_context({first});
    const auto busy = create(clCreateCommandQueue, own.get(), first, 0);
    const auto data = create(clCreateBuffer, own.get(), 0, 1 << 16, nullptr);
    for (int i = 0; i <= 200; ++i)
      check(clEnqueueFillBuffer(busy, data, &i, sizeof i, 0, 1 << 16, NO_EVENTS));
    dlclose(library);
    EXPECT(read_ints(busy, data) == Ints(1 << 14, 200));
  }));
}

TEST_CASE("a process may exit with work in flight, and release from static destructors") {
  CHECK(passes_in_child([] {
    static std::atomic<int> calls;
    static const Buffer<int> data(1 << 20);
    static const Kernel add = add_kernel();
    static const auto never = user_event();
    add.set_args(data, 1);
    for (int i = 0; i < 500; ++i) {
      Owned<cl_event> marker;
      check(launch(queue(), add, data.size()));
      check(clEnqueueMarker(queue(), marker.address()));
      check(clSetEventCallback(marker, CL_COMPLETE, count_event, &calls));
    }
    const cl_event wait = never;
    check(clEnqueueBarrierWithWaitList(queue(), 1, &wait, nullptr));
  }));
}

TEST_CASE("an exit handler from before the library was loaded may still build and run") {
  CHECK(passes_in_child([] {
    static cl_context own;
    static cl_device_id first;
    std::atexit([] {
      works_or_is_refused(!uses_vendor_library(), [] {
        const auto last = create(clCreateCommandQueue, own, first, 0);
        const auto program = unbuilt_program("kernel void set(global int* p) { *p = 7; }", own);
        check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
        const Kernel set(clCreateKernel(program, "set", nullptr));
        const auto data = create(clCreateBuffer, own, 0, sizeof(int), nullptr);
        set.set_args(data.get());
        check(launch(last, set, 1));
        EXPECT(read_ints(last, data) == Ints{7});
      });
      release(own);
    });
    forbid_cache();
    use_library();
    first = device();
    check(clRetainContext(own = context()));
  }));
}

TEST_CASE("a process may exit from a callback") {
  CHECK(passes_in_child([] {
    const auto leave = [](cl_event, cl_int, void*) { std::exit(0); };
    static auto gate = user_event();
    static Owned<cl_event> marker;
    check(clEnqueueMarkerWithWaitList(queue(), 1, gate.address(), marker.address()));
    check(clSetEventCallback(marker, CL_COMPLETE, leave, nullptr));
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    for (;;) pause();
  }));
}

TEST_CASE("a forked child goes on with its parent's idle queue, or is refused a GPU", "[fork]") {
  CHECK(passes_in_child([] {
    forbid_cache();
    use_library();
    const bool must_work = is_cpu();
    EXPECT(passes_in_child([&] {
      works_or_is_refused(must_work, [] {
        use_library();
        const Buffer<int> data(1);
        Program("kernel void set(global int* p) { *p = 7; }").run("set", {{1}}, data);
        EXPECT(data.read() == Ints{7});
      });
    }));
    use_library();
  }));
}

TEST_CASE("a child that is forked from a busy parent never hangs", "[fork]") {
  CHECK(passes_in_child([] {
    constexpr int rounds = 40;
    const int launches = is_cpu() ? 2000 : 20;
    const Buffer<int> data(64);
    const Kernel add = add_kernel();
    add.set_args(data, 1);
    for (int round = 0; round < rounds; ++round) {
      Owned<cl_event> last;
      for (int i = 0; i < launches; ++i) check(launch(queue(), add, data.size()));
      check(clEnqueueMarker(queue(), last.address()));
      EXPECT(passes_in_child([&] {
        works_or_is_refused(false, [&] {
          if (round % 2 == 0) wait_by_polling(last);
          check(clFinish(queue()));
        });
      }));
    }
    EXPECT(data.read() == Ints(data.size(), rounds * launches));
  }));
}

TEST_CASE("a forked child does not wait for a callback that its parent is in", "[fork]") {
  SKIP_UNLESS(holds_in_child([] { return has_svm(); }));
  CHECK(passes_in_child([] {
    static std::atomic<int> stage;
    const auto stall = [](cl_command_queue, cl_uint, void**, void*) {
      stage = 1;
      wait_until([] { return stage == 2; });
    };
    void* pointer = &stage;
    check(clEnqueueSVMFree(queue(), 1, &pointer, stall, nullptr, NO_EVENTS));
    wait_until([] { return stage == 1; });
    EXPECT(passes_in_child([] { EXPECT(clFinish(queue()) == CL_OUT_OF_RESOURCES); }));
    stage = 2;
    check(clFinish(queue()));
  }));
}

TEST_CASE("a forked child does not wait for a kernel that its parent is compiling", "[fork]") {
  CHECK(passes_in_child([] {
    forbid_cache();
    static const Buffer<int> data(1);
    static const Kernel add = add_kernel();
    static std::atomic<bool> launched;
    add.set_args(data, 1);
    const auto launch_once = [](void*) -> void* {
      check(launch(queue(), add, 1));
      launched = true;
      return nullptr;
    };
    pthread_t thread{};
    EXPECT(pthread_create(&thread, nullptr, launch_once, nullptr) == 0);
    for (int round = 0; round < 5 && !launched; ++round) {
      usleep(500);
      EXPECT(passes_in_child(
          [] { works_or_is_refused(false, [] { check(launch(queue(), add, 1)); }); }));
    }
    pthread_join(thread, nullptr);
    EXPECT(data.read() == Ints{1});
  }));
}

}  // namespace indium::test
