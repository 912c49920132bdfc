#include "drivers/common/exit_guard.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace indium::common {
namespace {

// These hold process IDs, so that a forked child neither waits for its parent's thread nor takes
// its parent's exit for its own.
std::atomic<pid_t> working = 0;
std::atomic<pid_t> exiting = 0;

void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

void wait_for_work() {
  exiting = getpid();
  while (working == getpid()) nap();
}

struct Turn {
  Turn() {
    while (working.exchange(getpid()) == getpid()) nap();
  }
  ~Turn() { working = 0; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
};

}  // namespace

// `exit` destroys its own thread's variables before it runs any handler. Those of other threads
// than the main one are also destroyed when they merely end.
void guard_exit_of_main_thread() {
  struct Guard {
    ~Guard() { wait_for_work(); }
  };
  if (gettid() == getpid()) [[maybe_unused]]
    thread_local const Guard guard;
}

void unless_exiting(const std::function<void()>& work) {
  // Handlers run last first, and the library may have registered more since the last time.
  const bool is_guarded = std::atexit(wait_for_work) == 0;
  if (const Turn turn; is_guarded && exiting != getpid()) return work();
  for (;;) pause();
}

}  // namespace indium::common
