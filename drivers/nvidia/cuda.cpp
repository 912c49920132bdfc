#include "drivers/nvidia/cuda.hpp"

#include <dlfcn.h>

#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::nvidia::cuda {
namespace {

template <typename Pointer>
void bind(void* library, const char* symbol, Pointer& function) {
  function = reinterpret_cast<Pointer>(dlsym(library, symbol));
  if (function == nullptr)
    throw pipe::Error(pipe::Status::DeviceLost, util::concat("libcuda.so.1 lacks ", symbol));
}

Api load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw pipe::Error(pipe::Status::DeviceLost, dlerror());
  Api functions{};
#define CUDA(name, symbol, ...) bind(library, #symbol, functions.name);
#include "drivers/nvidia/cuda.def"
#undef CUDA
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return functions;
}

void check(Result result, const char* doing) {
  if (result == Result::Success) return;
  const char* reason = nullptr;
  api().error_string(result, &reason);
  throw pipe::Error(
      result == Result::OutOfMemory ? pipe::Status::OutOfMemory : pipe::Status::OutOfResources,
      util::concat("cannot ", doing, ": ", reason != nullptr ? reason : "unknown error",
                   " (CUDA error ", static_cast<int>(result), ')'));
}

}  // namespace indium::nvidia::cuda
