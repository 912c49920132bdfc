// Where the application's callbacks run: never under a lock, and never on a driver's thread.
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "frontend/opencl.hpp"

namespace indium::core {

struct Task {
  std::function<void(cl_int status)> function;
  cl_int status;
  std::shared_ptr<void> subject;  // Lives until the function has run.
};
// Tasks are spliced from list to list, which cannot fail.
using Tasks = std::list<Task>;

// A list of one. It takes now, while a call can still fail, all that running the task will need.
Tasks prepare_task(std::function<void(cl_int status)> function, cl_int status = CL_COMPLETE);

// Marks a stretch of an API call that holds no lock and runs no device work.
class CallbackScope {
 public:
  explicit CallbackScope(bool allowed = true);
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;

 private:
  bool was_allowed_;
};

// Runs the tasks at once inside a CallbackScope, and defers them elsewhere.
void call_back(Tasks tasks);

// Runs the tasks on the callback thread. They keep their order.
void defer(Tasks tasks);

}  // namespace indium::core
