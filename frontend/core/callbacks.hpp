// Where the application's callbacks run: never under a lock, and never on a driver's thread.
#pragma once

#include <functional>

namespace indium::core {

// Marks a stretch of an API call that holds no lock and runs no device work.
class CallbackScope {
 public:
  explicit CallbackScope(bool allowed = true);
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;

 private:
  bool was_allowed_;
};

// Runs `callback` at once inside a CallbackScope, and defers it elsewhere.
void call_back(std::function<void()> callback);

// Runs `task` on the callback thread, which starts on first use. Tasks keep their order.
void defer(std::function<void()> task);

}  // namespace indium::core
