#include <map>
#include <mutex>
#include <vector>

#include "frontend/core/error.hpp"
#include "frontend/gl/window_system.hpp"

// Xlib's macros would break the headers above.
#include <GL/glx.h>
#include <X11/Xlibint.h>

namespace indium::gl {
namespace {

using core::require;

constexpr const char* library = "libGL.so.1";
constexpr const char* xlib = "libX11.so.6";

// Xlib's own handler of errors would end the process.
class ErrorTrap {
 public:
  explicit ErrorTrap(Display* display) : lock_(mutex), display_(display) {
    XSync(display, False);
    previous_ = XSetErrorHandler([](Display*, XErrorEvent*) { return 0; });
  }
  ~ErrorTrap() {
    XSync(display_, False);
    XSetErrorHandler(previous_);
  }

 private:
  static inline std::mutex mutex;

  GL_IMPORT(xlib, XSetErrorHandler);
  GL_IMPORT(xlib, XSync);
  std::lock_guard<std::mutex> lock_;
  Display* display_;
  XErrorHandler previous_ = nullptr;
};

// What to do before a display closes, which an application may do while an OpenCL context lives.
class CloseHooks {
 public:
  static CloseHooks& instance() {
    static CloseHooks& hooks = *new CloseHooks;
    return hooks;
  }

  void add(Display* display, const void* owner, std::function<void()> hook) {
    GL_IMPORT(xlib, XAddExtension);
    GL_IMPORT(xlib, XESetCloseDisplay);
    const std::lock_guard lock(mutex_);
    // Xlib calls the newest extension's hook first, so this comes before GLX's own.
    if (!hooks_.contains(display))
      if (const XExtCodes* codes = XAddExtension(display))
        XESetCloseDisplay(display, codes->extension, run);
    hooks_[display][owner] = std::move(hook);
  }

  void remove(Display* display, const void* owner) {
    const std::lock_guard lock(mutex_);
    if (const auto found = hooks_.find(display); found != hooks_.end()) found->second.erase(owner);
  }

 private:
  static int run(Display* display, XExtCodes*) {
    std::unique_lock lock(instance().mutex_);
    const auto hooks = instance().hooks_.extract(display);
    lock.unlock();
    for (const auto& [owner, hook] : hooks.mapped()) hook();
    return 0;
  }

  std::mutex mutex_;
  std::map<Display*, std::map<const void*, std::function<void()>>> hooks_;
};

class GlxContext final : public NativeContext {
 public:
  explicit GlxContext(const ShareGroup& group)
      : display_(static_cast<Display*>(group.glx_display)) {
    GL_IMPORT(library, glXChooseFBConfig);
    GL_IMPORT(library, glXQueryContext);
    GL_IMPORT(xlib, XFree);
    const ErrorTrap trap(display_);
    auto* theirs = static_cast<GLXContext>(group.context);
    int screen = 0;
    require(glXQueryContext(display_, theirs, GLX_SCREEN, &screen) == Success,
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the X display has no such GLX context");
    int count = 0;
    const int any_config[] = {None};
    const std::unique_ptr<GLXFBConfig, decltype(XFree)> configs(
        glXChooseFBConfig(display_, screen, any_config, &count), XFree);
    const auto create = reinterpret_cast<PFNGLXCREATECONTEXTATTRIBSARBPROC>(
        find_function("glXCreateContextAttribsARB"));

    // Contexts that share must agree on these, and GLX does not tell what the application's has.
    for (std::vector<int> attributes :
         {std::vector<int>{},
          {GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB, GLX_LOSE_CONTEXT_ON_RESET_ARB},
          {GLX_CONTEXT_OPENGL_NO_ERROR_ARB, True}}) {
      attributes.insert(attributes.end(),
                        {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, GLX_CONTEXT_MINOR_VERSION_ARB, 2, None});
      if (!context_ && create && count != 0)
        context_ = create(display_, *configs, theirs, True, attributes.data());
    }
    if (context_ && glXMakeContextCurrent(display_, None, None, context_)) return;
    if (context_) glXDestroyContext(display_, context_);
    core::fail(CL_INVALID_OPERATION, "GLX gives no context of OpenGL 3.2 in the share group");
  }

  ~GlxContext() override {
    CloseHooks::instance().remove(display_, this);
    glXMakeContextCurrent(display_, None, None, nullptr);
    glXDestroyContext(display_, context_);
  }

  void* find_function(const char* name) const override {
    return reinterpret_cast<void*>(glXGetProcAddressARB(reinterpret_cast<const GLubyte*>(name)));
  }
  bool is_any_current() const override { return glXGetCurrentContext() != nullptr; }
  void before_display_closes(std::function<void()> let_go) override {
    CloseHooks::instance().add(display_, this, std::move(let_go));
  }

 private:
  GL_IMPORT(library, glXDestroyContext);
  GL_IMPORT(library, glXGetCurrentContext);
  GL_IMPORT(library, glXGetProcAddressARB);
  GL_IMPORT(library, glXMakeContextCurrent);
  Display* display_;
  GLXContext context_ = nullptr;
};

}  // namespace

std::unique_ptr<NativeContext> create_glx_context(const ShareGroup& group) {
  return std::make_unique<GlxContext>(group);
}

}  // namespace indium::gl
