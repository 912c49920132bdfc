#include "frontend/core/event.hpp"

#include <algorithm>

#include "frontend/core/callbacks.hpp"
#include "frontend/core/queue.hpp"

namespace indium::core {

Event::Event(std::shared_ptr<Context> context)
    : context_(std::move(context)), type_(CL_COMMAND_USER), status_(CL_SUBMITTED) {}

Event::Event(std::shared_ptr<Queue> queue, Command command, Events waits)
    : context_(share(queue->context())),
      queue_(std::move(queue)),
      type_(command.type()),
      has_epilogue_(command.epilogue != nullptr),
      command_(std::move(command)),
      waits_(std::move(waits)),
      status_(CL_QUEUED) {
  if (queue_->profiles()) times_.queued = queue_->device().screen().timestamp();
}

cl_int Event::wait() {
  if (ended()) return status_;
  EventGraph& graph = context_->graph();
  auto lock = graph.lock();
  graph.changed.wait(lock, [&] { return ended() || fence_tells_end(); });
  lock.unlock();
  if (!ended()) fence_point_.fence->wait(fence_point_.value);
  return status_;
}

void Event::add_callback(cl_int trigger, Callback callback) {
  {
    const auto lock = context_->graph().lock();
    listeners_.push_back({trigger, std::move(callback)});
    has_listeners_ = true;
  }
  const CallbackScope scope;
  run_due_callbacks();
}

void Event::set_user_status(cl_int status) {
  require(!user_status_set_.exchange(true), CL_INVALID_OPERATION, "the status was set before");
  const CallbackScope scope;
  end(status);
}

bool Event::lets_submit(const Event& dependent) const {
  return ended() || (fence_tells_end() && &queue_->device() == &dependent.queue_->device());
}

void Event::follow(Event& earlier) {
  if (earlier.lets_submit(*this)) return;
  earlier.dependents_.push_back(share(*this));
  ++blockers_;
}

void Event::schedule() {
  if (--blockers_ == 0) submit();
}

void Event::submit() {
  try {
    pipe::Batch batch{
        .commands = command_.take_steps(), .timed = queue_->profiles(), .observer = share(*this)};
    for (const std::shared_ptr<Event>& earlier : waits_)
      if (!earlier->ended() && earlier->queue_ != queue_)
        batch.waits.push_back(earlier->fence_point_);
    if (batch.timed) times_.submitted = queue_->device().screen().timestamp();
    status_ = CL_SUBMITTED;
    fence_point_ = queue_->stream_->submit(std::move(batch));
  } catch (const std::exception&) {
    fail_with_exception();
    defer([self = share(*this)] { self->end(self->failure_); });
  }
}

void Event::unblock_dependents(Events& ready) {
  std::erase_if(dependents_, [&](const std::shared_ptr<Event>& dependent) {
    if (!lets_submit(*dependent)) return false;
    if (--dependent->blockers_ == 0) ready.push_back(dependent);
    return true;
  });
}

// `ready` grows as it is walked, so a chain of any length needs no recursion.
void Event::submit_all(Events& ready, Calls& calls) {
  for (size_t i = 0; i < ready.size(); ++i) {
    Event& event = *ready[i];
    event.submit();
    event.gather_due_callbacks(calls);
    event.unblock_dependents(ready);
  }
}

void Event::gather_due_callbacks(Calls& calls) {
  const cl_int status = status_;
  std::erase_if(listeners_, [&](const Listener& listener) {
    if (status > listener.trigger) return false;
    calls.emplace_back([self = share(*this), callback = listener.callback,
                        reported = status < 0 ? status : listener.trigger] { callback(reported); });
    return true;
  });
}

void Event::run_due_callbacks() {
  Calls calls;
  {
    const auto lock = context_->graph().lock();
    gather_due_callbacks(calls);
  }
  for (auto& call : calls) call_back(std::move(call));
}

bool Event::begin(bool is_running) {
  if (std::ranges::any_of(waits_, [](const auto& earlier) { return earlier->status() < 0; }))
    return false;
  try {
    if (is_running) status_ = CL_RUNNING;
    if (has_listeners_) run_due_callbacks();
    command_.begin(queue_->device());
  } catch (const std::exception&) {
    fail_with_exception();
  }
  return failure_ == CL_SUCCESS;
}

void Event::finished(const pipe::BatchResult& result) {
  if (context_->graph().is_torn()) return;
  // A device may start the batch before the clock that stamped it has moved.
  times_.started = std::max(result.start_ns, times_.submitted);
  times_.ended = std::max(result.end_ns, times_.started);
  try {
    if (result.status == pipe::Status::Ok)
      command_.end();
    else if (result.status != pipe::Status::DependencyFailed)
      throw pipe::Error(result.status, result.reason);
  } catch (const std::exception&) {
    fail_with_exception();
  }

  const cl_int status = failure_ != CL_SUCCESS ? failure_ : error_code(result.status);
  if (status != CL_COMPLETE || !has_epilogue_) return end(status);
  defer([self = share(*this)] {
    self->command_.epilogue();
    self->end(CL_COMPLETE);
  });
}

// Called while an exception is handled.
void Event::fail_with_exception() {
  failure_ = report_exception("command");
  queue_->fault_ = failure_;
  try {
    throw;
  } catch (const std::exception& error) {
    context_->report_fault(error.what());
  }
}

void Event::end(cl_int status) {
  // Whoever sees the event end and releases a memory object then holds its last reference.
  command_ = Command();
  waits_.clear();

  const std::shared_ptr<Event> self = share(*this);
  EventGraph& graph = context_->graph();
  Events ready;
  Calls calls;
  {
    const auto lock = graph.lock();
    status_ = status;
    if (queue_) queue_->unfinished_.erase(place_in_queue_);
    gather_due_callbacks(calls);
    unblock_dependents(ready);
    submit_all(ready, calls);
  }
  graph.changed.notify_all();
  for (auto& call : calls) call_back(std::move(call));
}

}  // namespace indium::core
