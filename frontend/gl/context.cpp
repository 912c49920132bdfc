#include "frontend/gl/context.hpp"

#include <unistd.h>

#include <optional>

#include "frontend/core/error.hpp"
#include "frontend/gl/functions.hpp"
#include "util/foreign_call.hpp"

namespace indium::gl {

using core::require;

// Whoever gives it a job waits for that. So it uses the application's X display only while a thread
// of the application's is inside OpenCL, which is when the context is made and destroyed.
class Context::Thread {
 public:
  void serve() {
    std::unique_lock lock(mutex_);
    do {
      changed_.wait(lock, [&] { return job_ != nullptr; });
      try {
        (*job_)();
      } catch (const std::exception&) {
        failure_ = std::current_exception();
      }
      job_ = nullptr;
      has_ended_ = native == nullptr;
      changed_.notify_all();
    } while (!has_ended_);
  }

  // False if the thread has ended, or stayed behind in a fork.
  bool call(const std::function<void()>& job) {
    if (getpid() != process_) return false;
    const std::lock_guard turn(turn_);
    std::unique_lock lock(mutex_);
    if (has_ended_) return false;
    job_ = &job;
    changed_.notify_all();
    changed_.wait(lock, [&] { return job_ == nullptr; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return true;
  }

  void stop() {
    call([&] {
      const std::lock_guard lock(lifetime);
      functions.reset();
      native.reset();
    });
  }

  std::mutex lifetime;  // For other threads' use of these two.
  std::unique_ptr<NativeContext> native;
  std::optional<Functions> functions;

 private:
  const pid_t process_ = getpid();
  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
  std::exception_ptr failure_;
  bool has_ended_ = false;
};

Context::Context(const ShareGroup& group) : thread_(std::make_shared<Thread>()) {
  constexpr size_t stack_size = size_t{8} << 20;
  require(util::start_thread("indium-gl", stack_size, [thread = thread_] { thread->serve(); }),
          CL_OUT_OF_RESOURCES, "cannot start a thread for OpenGL");
  thread_->call([&] {
    const util::ForeignCall foreign;
    std::unique_ptr<NativeContext> native = NativeContext::create(group);
    native->before_display_closes([thread = thread_] { thread->stop(); });
    const Functions& gl = thread_->functions.emplace(Functions{*native});
    gl.glPixelStorei(GL_PACK_ALIGNMENT, 1);
    gl.glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    if (!native->is_embedded()) gl.glClampColor(GL_CLAMP_READ_COLOR, GL_FALSE);
    thread_->native = std::move(native);
  });
}

Context::~Context() { thread_->stop(); }

void Context::run(const std::function<void(const Functions&)>& work) const {
  const auto job = [&] {
    const Functions& gl = *thread_->functions;
    gl.glGetError();  // An earlier job may have thrown before it looked.
    work(gl);
    gl.glFinish();
    const GLenum error = gl.glGetError();
    require(error != GL_OUT_OF_MEMORY, CL_OUT_OF_RESOURCES, "OpenGL is out of memory");
    require(error == GL_NO_ERROR, CL_INVALID_GL_OBJECT,
            "OpenGL refuses the object, which may be mapped or have changed its size");
  };
  require(thread_->call(job), CL_INVALID_CONTEXT,
          "the X display is closed, or the OpenGL context is the parent process's");
}

void Context::finish_callers_commands() const {
  const std::lock_guard lock(thread_->lifetime);
  if (thread_->native && thread_->native->is_any_current()) thread_->functions->glFinish();
}

}  // namespace indium::gl
