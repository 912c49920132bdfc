#include "drivers/nvidia/cuda.hpp"

#include <pthread.h>

#include "drivers/common/library.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::nvidia::cuda {
namespace {

bool has_forked = false;

constexpr Api refusals{
#define CUDA(name, symbol, ...) [](__VA_ARGS__) { return Result::NotInitialized; },
#include "drivers/nvidia/cuda.def"
#undef CUDA
};

Api load() {
  const common::Library library("libcuda.so.1");
  Api functions{};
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

void refuse_forked_child() {
  if (has_forked)
    throw pipe::Error(pipe::Status::DeviceLost, "a forked child cannot use its parent's GPU");
}

void check(Result result, const char* doing) {
  if (result == Result::Success) return;
  refuse_forked_child();
  const char* reason = nullptr;
  api().error_string(result, &reason);
  throw pipe::Error(
      result == Result::OutOfMemory ? pipe::Status::OutOfMemory : pipe::Status::OutOfResources,
      util::concat("cannot ", doing, ": ", reason != nullptr ? reason : "unknown error",
                   " (CUDA error ", static_cast<int>(result), ')'));
}

}  // namespace indium::nvidia::cuda
