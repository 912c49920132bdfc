#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <vector>

#include "frontend/core/error.hpp"
#include "frontend/gl/window_system.hpp"

namespace indium::gl {
namespace {

using core::require;

constexpr const char* library = "libEGL.so.1";

class EglContext final : public NativeContext {
 public:
  explicit EglContext(const ShareGroup& group) : display_(group.egl_display) {
    GL_IMPORT(library, eglBindAPI);
    GL_IMPORT(library, eglChooseConfig);
    GL_IMPORT(library, eglCreateContext);
    GL_IMPORT(library, eglQueryContext);
    EGLint config_id = 0;
    require(eglQueryContext(display_, group.context, EGL_CONTEXT_CLIENT_TYPE, &api_) &&
                eglQueryContext(display_, group.context, EGL_CONFIG_ID, &config_id),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the EGL display has no such context");
    EGLConfig config = EGL_NO_CONFIG_KHR;
    const EGLint wish[] = {EGL_CONFIG_ID, config_id, EGL_NONE};
    if (EGLint count = 0; config_id != 0) eglChooseConfig(display_, wish, &config, 1, &count);
    eglBindAPI(api_);

    // Contexts that share must agree on these, and EGL does not tell what the application's has.
    const EGLint on_reset = is_embedded() ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT
                                          : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
    for (std::vector<EGLint> attributes : {std::vector<EGLint>{},
                                           {on_reset, EGL_LOSE_CONTEXT_ON_RESET},
                                           {EGL_CONTEXT_OPENGL_NO_ERROR_KHR, EGL_TRUE}}) {
      attributes.insert(attributes.end(), {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION,
                                           is_embedded() ? 1 : 2, EGL_NONE});
      if (!context_)
        context_ = eglCreateContext(display_, config, group.context, attributes.data());
    }
    if (context_ && eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_)) return;
    close();
    core::fail(
        CL_INVALID_OPERATION,
        "EGL gives no context of OpenGL 3.2 or ES 3.1, without a surface, in the share group");
  }

  ~EglContext() override { close(); }

  bool is_embedded() const override { return api_ == EGL_OPENGL_ES_API; }
  void* find_function(const char* name) const override {
    return reinterpret_cast<void*>(eglGetProcAddress(name));
  }
  bool is_any_current() const override { return eglGetCurrentContext() != EGL_NO_CONTEXT; }

 private:
  void close() {
    if (context_) eglDestroyContext(display_, context_);
    eglReleaseThread();
  }

  GL_IMPORT(library, eglDestroyContext);
  GL_IMPORT(library, eglGetCurrentContext);
  GL_IMPORT(library, eglGetProcAddress);
  GL_IMPORT(library, eglMakeCurrent);
  GL_IMPORT(library, eglReleaseThread);
  EGLDisplay display_;
  EGLContext context_ = EGL_NO_CONTEXT;
  EGLint api_ = 0;
};

}  // namespace

std::unique_ptr<NativeContext> create_egl_context(const ShareGroup& group) {
  return std::make_unique<EglContext>(group);
}

}  // namespace indium::gl
