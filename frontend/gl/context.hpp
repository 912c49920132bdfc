// Our OpenGL context, with the thread on which it is current. The application's threads keep their
// own contexts, and the state of those is never changed.
#pragma once

#include <condition_variable>
#include <mutex>

#include "frontend/gl/window_system.hpp"

namespace indium::gl {

struct Functions;

class Context {
 public:
  // Throws core::Error.
  explicit Context(const ShareGroup& group);
  ~Context();

  // Runs `work` on the thread, waits for OpenGL to finish it, and passes on what it throws.
  void run(const std::function<void(const Functions&)>& work) const;
  // Lets our context see all that the calling thread has told its own.
  void finish_callers_commands() const;

 private:
  class Thread;

  std::shared_ptr<Thread> thread_;
};

}  // namespace indium::gl
