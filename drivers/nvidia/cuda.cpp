#include "drivers/nvidia/cuda.hpp"

#include <pthread.h>

#include "drivers/common/library.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::nvidia::cuda {
namespace {

bool is_forked_child = false;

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
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return is_forked_child ? refusals : functions;
}

void refuse_forked_child() {
  if (is_forked_child)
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
