#include "frontend/gl/window_system.hpp"

#include <dlfcn.h>

#include "frontend/core/error.hpp"

namespace indium::gl {

void* find_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  void* symbol = handle ? dlsym(handle, name) : nullptr;
  if (!symbol) throw core::Error(CL_INVALID_OPERATION, dlerror());
  dlclose(handle);
  return symbol;
}

std::unique_ptr<NativeContext> NativeContext::create(const ShareGroup& group) {
  return group.egl_display ? create_egl_context(group) : create_glx_context(group);
}

}  // namespace indium::gl
