// Threads that are no trouble to the host process, and the clock that they share.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace indium::util {

uint64_t now_ns();

// Blocks all but the signals of a thread's own faults. Threads that start meanwhile inherit the
// mask, so there is no moment at which they take a signal.
class SignalsBlocked {
 public:
  SignalsBlocked();
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t own_{};
};

// Starts a detached thread that takes none of the host's signals. False when the system refuses.
bool start_thread(const char* name, size_t stack_size, std::function<void()> body);

}  // namespace indium::util
