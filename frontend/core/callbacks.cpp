#include "frontend/core/callbacks.hpp"

#include <pthread.h>

#include <condition_variable>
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

void run_all(const Tasks& tasks) {
  for (const Task& task : tasks) task.function(task.status);
}

class CallbackThread {
 public:
  // Never destroyed. A forked child abandons its parent's tasks.
  static CallbackThread& instance() {
    static CallbackThread* const thread = [] {
      auto* created = new CallbackThread;
      pthread_atfork(nullptr, nullptr, [] { new (&instance()) CallbackThread; });
      return created;
    }();
    return *thread;
  }

  bool start() {
    const std::lock_guard lock(mutex_);
    if (!started_) started_ = util::start_thread("indium-callback", stack_size, [this] { run(); });
    return started_;
  }

  void post(Tasks& tasks) {
    start();  // A task may have been prepared before a fork.
    const std::lock_guard lock(mutex_);
    tasks_.splice(tasks_.end(), tasks);
    posted_.notify_one();
  }

 private:
  [[noreturn]] void run() {
    for (;;) {
      try {
        run_all(take_next());
      } catch (const std::exception&) {
        report_exception("callback");
      }
    }
  }

  Tasks take_next() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    Tasks next;
    next.splice(next.end(), tasks_, tasks_.begin());
    return next;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  Tasks tasks_;
  bool started_ = false;
};

}  // namespace

Tasks prepare_task(std::function<void(cl_int status)> function, cl_int status) {
  require(CallbackThread::instance().start(), CL_OUT_OF_RESOURCES,
          "cannot start a thread for callbacks");
  Tasks tasks;
  tasks.push_back({std::move(function), status});
  return tasks;
}

CallbackScope::CallbackScope(bool allowed)
    : was_allowed_(std::exchange(callbacks_allowed, allowed && nesting < max_nesting)) {
  ++nesting;
}

CallbackScope::~CallbackScope() {
  --nesting;
  callbacks_allowed = was_allowed_;
}

void call_back(Tasks tasks) {
  if (tasks.empty()) return;
  if (!callbacks_allowed) return defer(std::move(tasks));
  // A callback may make calls that wait, and so run device work.
  const CallbackScope inside(false);
  run_all(tasks);
}

void defer(Tasks tasks) { CallbackThread::instance().post(tasks); }

}  // namespace indium::core
