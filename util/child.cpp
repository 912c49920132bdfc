#include "util/child.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <new>

#include "util/thread.hpp"

// The C library's other name for clone. In an application that was built with ThreadSanitizer, the
// usual one leads to a wrapper that cannot share memory.
extern "C" int plain_clone(int (*body)(void*), void* stack, int flags, void* argument,
                           ...) asm("__clone");

namespace indium::util {
namespace {

constexpr size_t stack_size = 256 << 10;
constexpr int program_failed = 255;  // Above every errno value.

// A host that ignores SIGCHLD leaves no status, which counts as success.
int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, __WALL) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : program_failed;
}

// Returns 0, an errno value or `program_failed`.
int spawn_and_wait(const ChildProgram& program) {
  pid_t child = 0;
  const int error = posix_spawn(&child, program.path, program.files, program.attributes,
                                program.arguments, program.environment);
  if (error != 0) return error;
  return wait_for(child) == 0 ? 0 : program_failed;
}

// A clone without an exit signal is hidden from its parent only until it calls exec. So it stands
// in between, and borrows the memory of the caller, who sleeps. Emulators copy the memory instead,
// or refuse.
int spawn_and_wait_in_clone(ChildProgram program) {
  const std::unique_ptr<std::byte[]> stack(new (std::nothrow) std::byte[stack_size]);
  if (!stack) return ENOMEM;
  const auto body = [](void* data) { return spawn_and_wait(*static_cast<ChildProgram*>(data)); };
  const SignalsBlocked blocked;  // The host's handlers must not run in the clone.
  // Nor may the clone act on a request to cancel this thread.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const pid_t clone = plain_clone(body, stack.get() + stack_size, CLONE_VM | CLONE_VFORK, &program);
  pthread_setcancelstate(cancel_state, nullptr);
  return clone > 0 ? wait_for(clone) : spawn_and_wait(program);
}

}  // namespace

ChildOutcome run_unnoticed(const ChildProgram& program) {
  const int code = spawn_and_wait_in_clone(program);
  return code == program_failed ? ChildOutcome{.failed = true} : ChildOutcome{.start_error = code};
}

void reap_if_adopted(pid_t orphan) {
  if (waitpid(orphan, nullptr, WNOHANG) == 0)
    start_thread("indium-reaper", stack_size, [orphan] { wait_for(orphan); });
}

}  // namespace indium::util
