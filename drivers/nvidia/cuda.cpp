#include "drivers/nvidia/cuda.hpp"

#include "drivers/common/library.hpp"
#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::nvidia::cuda {
namespace {

Api load() {
  const common::Library library("libcuda.so.1");
  Api functions{};
#define CUDA(name, symbol, ...) library.bind(#symbol, functions.name);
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
