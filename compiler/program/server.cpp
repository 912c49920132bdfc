#include "compiler/program/server.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include "compiler/build_info.hpp"
#include "compiler/cache.hpp"
#include "compiler/client.hpp"
#include "compiler/program/clang_driver.hpp"
#include "compiler/program/jobs.hpp"
#include "compiler/program/missing_builtins.hpp"
#include "nir-lite/llvm/codegen.hpp"
#include "nir-lite/passes/runner.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/system.hpp"

namespace indium::compiler {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int idle_milliseconds = 10'000;
constexpr int watch_milliseconds = 100;
constexpr uint64_t default_time_limit_seconds = 600;
constexpr uint64_t default_memory_limit_mebibytes = 8192;

// Clang, LLVM and the translator print to standard error and may then end the process. It is a
// file in memory here, so that their last words can go to the build log.
void capture_output() {
  // The application's limit on the size of files holds for this one too.
  std::signal(SIGXFSZ, SIG_IGN);
  const util::File output(memfd_create("output", 0));
  dup2(output.descriptor(), STDOUT_FILENO);
  dup2(output.descriptor(), STDERR_FILENO);
}

void discard_output() {
  if (ftruncate(STDERR_FILENO, 0) == 0) lseek(STDERR_FILENO, 0, SEEK_SET);
}

// Safe in a signal handler.
void send_output() {
  std::byte chunk[16384];
  off_t offset = 0;
  for (ssize_t count; (count = pread(STDERR_FILENO, chunk, sizeof chunk, offset)) > 0;) {
    send_frame(served_socket, FrameKind::Output, util::ByteView(chunk, count));
    offset += count;
  }
  discard_output();
}

[[noreturn]] void give_up(std::initializer_list<std::string_view> reason) {
  send_output();
  for (std::string_view part : reason)
    send_frame(served_socket, FrameKind::Output, util::bytes_of(part));
  _exit(1);
}

// Where the calling thread's stack runs out.
class StackEnd {
 public:
  StackEnd() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest_, &size);
    pthread_attr_destroy(&attributes);
  }

  bool is_near(const void* address) const {
    constexpr uintptr_t largest_frame = 1 << 16;
    const auto number = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    return number(address) - number(lowest_) + largest_frame < 2 * largest_frame;
  }

 private:
  void* lowest_ = nullptr;
};

// For the calling thread. The handler has its own stack, as the fault may be an overflow.
void report_crashes() {
  static std::byte handler_stack[1 << 17];
  const stack_t stack{.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  static const StackEnd stack_end;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t* fault, void*) {
    if (signal == SIGSEGV && stack_end.is_near(fault->si_addr))
      give_up({"it ran out of stack: an expression or a statement nests too deeply\n"});
    give_up({"it crashed: ", sigdescr_np(signal), "\n"});
  };
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
  std::atexit([] { give_up({"\n"}); });
}

// Ends the process when a request takes too much, or when nobody waits for its reply any more.
class Watchdog {
 public:
  void start_request() { started_ = Clock::now(); }
  void finish_request() { started_ = Clock::time_point::max(); }

  [[noreturn]] void watch() const {
    pollfd socket{.fd = served_socket, .events = POLLRDHUP};
    while (poll(&socket, 1, watch_milliseconds) <= 0) check_limits();
    _exit(0);
  }

 private:
  void check_limits() const {
    const Clock::time_point started = started_;
    if (started == Clock::time_point::max()) return;
    if (uint64_t((Clock::now() - started) / std::chrono::seconds(1)) >= seconds_)
      give_up({util::concat("it ran for ", seconds_, " s, the limit in INDIUM_COMPILE_TIME\n")});
    rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0 && uint64_t(usage.ru_maxrss) / 1024 > mebibytes_)
      give_up({util::concat("it used ", mebibytes_, " MiB, the limit in INDIUM_COMPILE_MEMORY\n")});
  }

  std::atomic<Clock::time_point> started_ = Clock::time_point::max();
  uint64_t seconds_ =
      util::count_setting("INDIUM_COMPILE_TIME").value_or(default_time_limit_seconds);
  uint64_t mebibytes_ =
      util::count_setting("INDIUM_COMPILE_MEMORY").value_or(default_memory_limit_mebibytes);
};

// The request names the cache, as the application's variables may have changed since it started us.
class CachedCode final : public nir::CodeStore {
 public:
  void use(const Request& request) { cache_ = {request.cache_directory, request.cache_size}; }

  std::optional<util::Bytes> load(const util::Digest& key) const override {
    return cache_.load(for_this_build(key));
  }
  void store(const util::Digest& key, util::ByteView contents) const override {
    cache_.store(for_this_build(key), contents);
  }

 private:
  static util::Digest for_this_build(const util::Digest& key) {
    return util::hash(util::encode(build_id(), key));
  }

  DiskCache cache_{"", 0};
};

// A directory that stays open cannot be unmounted.
void leave_directory() {
  if (chdir("/") != 0) give_up({"it has no root directory\n"});
}

Reply run_job(const Request& request) {
  util::Reader input(request.input);
  if (chdir(request.directory.c_str()) != 0) leave_directory();
  if (request.job == Job::Source) return run_clang(input.read<SourceRequest>());
  const auto modules = with_missing_builtins(input.read<std::vector<pipe::SpirvModule>>());
  if (request.job == Job::Link)
    return {.ok = true,
            .output = util::encode(check_and_describe(modules, input.read<LinkKind>()))};
  static CachedCode cached_code;
  cached_code.use(request);
  nir::use_code_store(cached_code);
  nir::PassRunner passes;
  const auto kernel = input.read<KernelRequest>();
  const auto layout = input.read<KernelLayout>();
  util::Bytes code = generate_kernel(modules, kernel, layout, Output::Code, passes);
  return {.ok = true, .log = passes.remarks.text(), .output = std::move(code)};
}

Reply answer(util::ByteView bytes) {
  try {
    // Another build's request may differ in all but its first field.
    if (util::Reader(bytes).read<std::string>() != build_info::source_id)
      return failure(
          "indium-compiler and the OpenCL library are from different builds; restart the "
          "application after an upgrade");
    return run_job(util::decode<Request>(bytes));
  } catch (const std::bad_alloc&) {
    return failure("the compiler ran out of memory");
  } catch (const std::exception& error) {
    return failure(error.what());
  }
}

}  // namespace

void serve() {
  // As an orphan, the compiler is not the application's child. In case that adopts orphans, it is
  // told the compiler's ID.
  if (const pid_t child = fork(); child != 0)
    _exit(child > 0 && send_frame(served_socket, FrameKind::Started, util::encode(child)) ? 0 : 1);
  capture_output();
  report_crashes();
  // The library has already shown the help and complaints that reading INDIUM_DEBUG prints.
  util::debugging(util::Debug::Errors);
  discard_output();

  Watchdog watchdog;
  std::thread([&] { watchdog.watch(); }).detach();
  pollfd socket{.fd = served_socket, .events = POLLIN};
  while (poll(&socket, 1, idle_milliseconds) != 0) {
    const std::optional<Frame> request = receive_frame(served_socket);
    if (!request) break;
    watchdog.start_request();
    const util::Bytes reply = util::encode(answer(request->payload));
    watchdog.finish_request();
    send_output();
    send_frame(served_socket, FrameKind::Reply, reply);
    leave_directory();
  }
  _exit(0);
}

}  // namespace indium::compiler
