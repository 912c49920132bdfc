#include "frontend/core/event.hpp"

#include <algorithm>
#include <utility>

#include "frontend/core/command_watch.hpp"
#include "frontend/core/queue.hpp"

namespace indium::core {

void Event::Line::push(Event& event) {
  event.next_in_line_ = nullptr;
  (first_ ? last_->next_in_line_ : first_) = &event;
  last_ = &event;
}

Event* Event::Line::pop() {
  return first_ ? std::exchange(first_, first_->next_in_line_) : nullptr;
}

Event::Event(std::shared_ptr<Context> context)
    : context_(std::move(context)),
      type_(CL_COMMAND_USER),
      watch_(CommandWatch::make(context_->hazards(), nullptr, command_, {})),
      status_(CL_SUBMITTED) {}

Event::Event(std::shared_ptr<Queue> queue, Command command, Events waits)
    : context_(share(queue->context())),
      queue_(std::move(queue)),
      type_(command.type()),
      has_epilogue_(command.epilogue != nullptr),
      prints_(command.prints()),
      follows_all_(waits.empty() && (type_ == CL_COMMAND_MARKER || type_ == CL_COMMAND_BARRIER)),
      command_(std::move(command)),
      waits_(std::move(waits)),
      watch_(CommandWatch::make(context_->hazards(), queue_.get(), command_, waits_)),
      keeps_footprints_(context_->hazards() && context_->hazards()->needs_footprints()),
      status_(CL_QUEUED) {
  if (has_epilogue_) epilogue_ = prepare_task([this](cl_int) { run_epilogue(); });
  if (queue_->profiles()) times_.queued = queue_->device().screen().timestamp();
}

Event::~Event() = default;

cl_int Event::reveal_status() const {
  const cl_int status = status_;
  if (watch_ && status <= CL_COMPLETE) watch_->observed();
  return status;
}

// It locks even if the event has ended, so that whoever ended it has let go before a fork.
cl_int Event::wait() {
  EventGraph& graph = context_->graph();
  auto lock = graph.lock();
  graph.changed.wait(lock, [&] { return ended() || fence_tells_end() || graph.is_torn(); });
  lock.unlock();
  graph.check_not_torn();
  if (!ended()) fence_point_.fence->wait(fence_point_.value);
  require(ended(), CL_OUT_OF_RESOURCES, "the process forked while the command was ending");
  return reveal_status();
}

bool Event::ends_with_fence() const {
  try {
    fence_point_.fence->wait(fence_point_.value);
  } catch (const std::exception&) {
    report_exception("command");
  }
  return ended();
}

void Event::add_callback(cl_int trigger, Callback callback) {
  Tasks listener = prepare_task(std::move(callback), trigger);
  {
    const auto lock = context_->graph().lock();
    listeners_.splice(listeners_.end(), listener);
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

// False, like submit(), if the driver refuses the command. The caller must then end it.
bool Event::schedule() { return --blockers_ != 0 || submit(); }

bool Event::submit() {
  // Each may need a buffer of some megabytes, which it gets only now.
  constexpr size_t most_printing = 32;
  if (prints_ && queue_->printing_on_device_ == most_printing) {
    queue_->awaiting_printer_.push(*this);
    return true;
  }
  try {
    pipe::Batch batch{.commands = command_.take_steps(queue_->device(), context_->printf_buffers(),
                                                      keeps_footprints_),
                      .timed = queue_->profiles() || (watch_ && util::profiling()),
                      .observer = share(*this)};
    for (const Events* list : {&waits_, &predecessors_})
      for (const std::shared_ptr<Event>& earlier : *list)
        if (!earlier->ended()) batch.waits.push_back(earlier->fence_point_);
    if (batch.timed) times_.submitted = queue_->device().screen().timestamp();
    status_ = CL_SUBMITTED;
    fence_point_ = queue_->streams_.submit(std::move(batch));
    ++queue_->on_device_;
    if (prints_) ++queue_->printing_on_device_;
    return true;
  } catch (const std::exception&) {
    fail_with_exception();
    return false;
  }
}

void Event::unblock_dependents(Line& ready) {
  std::erase_if(dependents_, [&](const std::shared_ptr<Event>& dependent) {
    if (!lets_submit(*dependent)) return false;
    if (--dependent->blockers_ == 0) ready.push(*dependent);
    return true;
  });
}

// `ready` grows as it is walked, so a chain of any length needs no recursion.
void Event::submit_dependents(Sequel& sequel) {
  Line ready;
  // One that the driver refuses passes its turn on, too.
  if (Event* next = prints_ ? queue_->awaiting_printer_.pop() : nullptr) ready.push(*next);
  unblock_dependents(ready);
  while (Event* event = ready.pop()) {
    if (!event->submit()) sequel.refused.push(*event);
    event->gather_due_callbacks(sequel.callbacks);
    event->unblock_dependents(ready);
  }
}

void Event::gather_due_callbacks(Tasks& due) {
  const cl_int status = status_;
  for (auto next = listeners_.begin(); next != listeners_.end();) {
    const auto listener = next++;
    if (status > listener->status) continue;
    if (status < 0) listener->status = status;
    if (watch_ && listener->status <= CL_COMPLETE) watch_->observed();
    listener->subject = share(*this);
    due.splice(due.end(), listeners_, listener);
  }
}

void Event::run_due_callbacks() {
  Tasks due;
  {
    const auto lock = context_->graph().lock();
    gather_due_callbacks(due);
  }
  call_back(std::move(due));
}

bool Event::begin(bool is_running) {
  if (context_->graph().is_torn()) return false;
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
    if (result.status == pipe::Status::Ok) {
      std::vector<check::Touch> touches = command_.end();
      if (watch_) watch_->ran(std::move(touches), times_.started, times_.ended);
    } else if (result.status != pipe::Status::DependencyFailed) {
      throw pipe::Error(result.status, result.reason);
    }
  } catch (const std::exception&) {
    fail_with_exception();
  }

  const cl_int status = failure_ != CL_SUCCESS ? failure_ : error_code(result.status);
  if (status != CL_COMPLETE || !has_epilogue_) return end(status);
  epilogue_.front().subject = share(*this);
  defer(std::move(epilogue_));
}

void Event::run_epilogue() {
  try {
    command_.epilogue();
  } catch (const std::exception&) {
    fail_with_exception();
  }
  end(failure_);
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

void Event::drop_command() {
  command_ = Command();
  waits_.clear();
  predecessors_.clear();
}

void Event::end(cl_int status) {
  Sequel sequel;
  end_alone(status, sequel);
  while (Event* refused = sequel.refused.pop()) refused->end_alone(refused->failure_, sequel);
  call_back(std::move(sequel.callbacks));
}

void Event::leave_queue() {
  queue_->unfinished_.erase(place_in_queue_);
  ++queue_->ended_;
  if (!fence_point_.fence) return;
  --queue_->on_device_;
  if (prints_) --queue_->printing_on_device_;
}

void Event::end_alone(cl_int status, Sequel& sequel) {
  const std::shared_ptr<Event> self = share(*this);
  if (watch_) watch_->ended();
  // Whoever sees the event end and releases a memory object then holds its last reference.
  drop_command();

  EventGraph& graph = context_->graph();
  {
    const auto lock = graph.lock();
    status_ = status;
    if (queue_) leave_queue();
    gather_due_callbacks(sequel.callbacks);
    submit_dependents(sequel);
  }
  graph.changed.notify_all();
}

}  // namespace indium::core
