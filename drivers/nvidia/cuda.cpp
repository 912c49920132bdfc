#include "drivers/nvidia/cuda.hpp"

#include <pthread.h>

#include <atomic>

#include "drivers/common/library.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::nvidia::cuda {
namespace {

constexpr int oldest_version = 11040;

bool has_forked = false;
std::atomic<bool> has_failed_for_good = false;

bool is_fatal(Result result) {
  return result == Result::IllegalAddress || result == Result::LaunchTimeout ||
         (result >= Result::HardwareStackError && result <= Result::LaunchFailed);
}

constexpr Api refusals{
#define CUDA(name, symbol, ...) [](__VA_ARGS__) { return Result::NotInitialized; },
#include "drivers/nvidia/cuda.def"
#undef CUDA
};

Api load() {
  const common::Library library("libcuda.so.1");
  Api functions{};
  int version = 0;
  library.bind("cuDriverGetVersion", functions.driver_version);
  if (functions.driver_version(&version) != Result::Success || version < oldest_version)
    throw pipe::Error(
        pipe::Status::DeviceLost,
        util::concat("NVIDIA's driver has CUDA ", version / 1000, '.', version % 1000 / 10,
                     "; install version 470 or later, for 11.4"));
#define CUDA(name, symbol, ...) library.bind(#symbol, functions.name);
#include "drivers/nvidia/cuda.def"
#undef CUDA
  pthread_atfork(nullptr, nullptr, [] { has_forked = true; });
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return has_forked ? refusals : functions;
}

bool is_forked_child() { return has_forked; }

bool has_failed() { return has_failed_for_good; }

void check(Result result, const char* doing) {
  if (result == Result::Success) return;
  if (has_forked)
    throw pipe::Error(pipe::Status::DeviceLost, "a forked child cannot use its parent's GPU");
  if (is_fatal(result)) has_failed_for_good = true;
  if (result == Result::LaunchTimeout)
    throw pipe::Error(pipe::Status::DeviceLost,
                      "a work-group ran for longer than a GPU with a display allows; give each "
                      "work-item less to do, or set Option \"Interactive\" \"0\" in xorg.conf");
  const char* reason = nullptr;
  api().error_string(result, &reason);
  throw pipe::Error(
      result == Result::OutOfMemory ? pipe::Status::OutOfMemory : pipe::Status::OutOfResources,
      util::concat("cannot ", doing, ": ", reason != nullptr ? reason : "unknown error",
                   " (CUDA error ", static_cast<int>(result), ')'));
}

}  // namespace indium::nvidia::cuda
