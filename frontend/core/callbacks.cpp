#include "frontend/core/callbacks.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "frontend/core/error.hpp"
#include "util/thread.hpp"

namespace indium::core {
namespace {

// Callbacks that set off further callbacks are deferred past this depth, to spare the stack.
constexpr int max_nesting = 8;
constexpr size_t stack_size = size_t{8} << 20;

thread_local bool callbacks_allowed = false;
thread_local int nesting = 0;

class CallbackThread {
 public:
  bool belongs_to_this_process() const { return process_ == getpid(); }

  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    // After a failed start, the next task tries again.
    if (!started_) started_ = util::start_thread("indium-callback", stack_size, [this] { run(); });
    posted_.notify_one();
  }

 private:
  [[noreturn]] void run() {
    for (;;) {
      try {
        next_task()();
      } catch (const std::exception&) {
        report_exception("callback");
      }
    }
  }

  std::function<void()> next_task() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  bool started_ = false;
};

// Never destroyed. A forked child abandons its parent's.
CallbackThread& callback_thread() {
  static std::atomic<CallbackThread*> current;
  CallbackThread* thread = current;
  if (thread && thread->belongs_to_this_process()) return *thread;
  auto fresh = std::make_unique<CallbackThread>();
  return current.compare_exchange_strong(thread, fresh.get()) ? *fresh.release() : *thread;
}

}  // namespace

CallbackScope::CallbackScope(bool allowed)
    : was_allowed_(std::exchange(callbacks_allowed, allowed && nesting < max_nesting)) {
  ++nesting;
}

CallbackScope::~CallbackScope() {
  --nesting;
  callbacks_allowed = was_allowed_;
}

void call_back(std::function<void()> callback) {
  if (!callbacks_allowed) return defer(std::move(callback));
  // The callback may make calls that wait, and so run device work.
  const CallbackScope inside(false);
  callback();
}

void defer(std::function<void()> task) { callback_thread().post(std::move(task)); }

}  // namespace indium::core
