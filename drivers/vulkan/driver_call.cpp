#include "drivers/vulkan/driver_call.hpp"

#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "pipe/error.hpp"

namespace indium::vulkan {
namespace {

std::atomic<bool> is_exiting = false;
std::atomic<unsigned> calls = 0;
std::atomic<pid_t> watched_process = 0;
std::fenv_t own_float_mode;

// A forked child has its parent's count, but not the threads.
void end_calls() {
  if (!is_exiting.exchange(true)) std::fegetenv(&own_float_mode);
  std::fesetenv(FE_DFL_ENV);
  while (calls != 0 && watched_process == getpid())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

// Handlers run last first.
void prepare_for_exit() {
  std::atexit([] {
    if (is_exiting) std::fesetenv(&own_float_mode);
  });
}

void watch_for_exit() {
  watched_process = getpid();
  std::atexit(end_calls);
}

DriverCall::DriverCall() {
  ++calls;
  is_allowed_ = !is_exiting;
}

DriverCall::~DriverCall() { --calls; }

void DriverCall::check() const {
  if (!is_allowed_)
    throw pipe::Error(pipe::Status::DeviceLost, "the process is exiting, and Vulkan has shut down");
}

}  // namespace indium::vulkan
