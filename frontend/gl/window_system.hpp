// EGL and GLX, whose libraries are opened only when a context's properties name them.
#pragma once

#include <functional>
#include <memory>

namespace indium::gl {

// An OpenGL context of the application's.
struct ShareGroup {
  void* context = nullptr;
  void* egl_display = nullptr;  // One of these two is null.
  void* glx_display = nullptr;
};

// A context of ours in the application's share group. Failures throw core::Error.
class NativeContext {
 public:
  // It is current on the calling thread, which must be the one that destroys it.
  static std::unique_ptr<NativeContext> create(const ShareGroup& group);
  virtual ~NativeContext() = default;

  virtual bool is_embedded() const { return false; }  // OpenGL ES.
  virtual void* find_function(const char* name) const = 0;
  // Whether the calling thread has any context of this window system.
  virtual bool is_any_current() const = 0;
  // Has XCloseDisplay call `let_go` first, which must destroy this context.
  virtual void before_display_closes(std::function<void()> /*let_go*/) {}
};

std::unique_ptr<NativeContext> create_egl_context(const ShareGroup& group);
std::unique_ptr<NativeContext> create_glx_context(const ShareGroup& group);

// The library stays loaded.
void* find_symbol(const char* library, const char* name);

}  // namespace indium::gl

// Declares a member or a variable that is named like a library's function, and points to that.
#define GL_IMPORT(library, name) \
  const decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find_symbol(library, #name))
