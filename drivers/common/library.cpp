#include "drivers/common/library.hpp"

#include <dlfcn.h>

#include "pipe/error.hpp"
#include "util/text.hpp"

namespace indium::common {

Library::Library(const char* file) : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw pipe::Error(pipe::Status::DeviceLost, dlerror());
}

void* Library::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr)
    throw pipe::Error(pipe::Status::DeviceLost, util::concat(file_, " lacks ", symbol));
  return address;
}

}  // namespace indium::common
