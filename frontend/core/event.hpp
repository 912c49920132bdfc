// The event graph. A command goes to its driver as soon as all that it follows has either ended or
// gone to the same device, where fences order them. Until then it waits here.
//
// Nobody could be told that ending a command had failed, so that allocates nothing.
#pragma once

#include <atomic>
#include <list>

#include "frontend/core/command.hpp"
#include "frontend/core/context.hpp"

namespace indium::core {

class CommandWatch;
class Event;
using Events = std::vector<std::shared_ptr<Event>>;

class Event final : public ObjectOf<cl_event, Tag::Event, CL_INVALID_EVENT>,
                    public pipe::BatchObserver {
 public:
  using Callback = std::function<void(cl_int status)>;

  // Nanoseconds on the device's clock, if the queue profiles.
  struct Times {
    uint64_t queued = 0;
    uint64_t submitted = 0;
    uint64_t started = 0;
    uint64_t ended = 0;
  };

  // A user event.
  explicit Event(std::shared_ptr<Context> context);
  // The command fails if any of `waits` does.
  Event(std::shared_ptr<Queue> queue, Command command, Events waits);

  ~Event() override;

  Context& context() const { return *context_; }
  const Queue* queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }
  cl_int status() const { return status_; }
  // The same, for the application, which may order its next commands by it.
  cl_int reveal_status() const;
  const CommandWatch* watch() const { return watch_.get(); }
  const Times& times() const { return times_; }

  // Returns the final status. The caller may run device work meanwhile.
  cl_int wait();
  // Waits for a submitted command's fence. False if that fails, or does not end the command.
  bool ends_with_fence() const;
  void add_callback(cl_int trigger, Callback callback);
  void set_user_status(cl_int status);

 private:
  friend class Queue;

  // Commands in a row, linked through themselves. Their queues keep them alive.
  class Line {
   public:
    void push(Event& event);
    Event* pop();  // Null if it is empty.

   private:
    Event* first_ = nullptr;
    Event* last_ = nullptr;
  };

  // What is left to do once the graph's lock is released.
  struct Sequel {
    Line refused;  // By their drivers.
    Tasks callbacks;
  };

  bool ended() const { return status_ <= CL_COMPLETE; }
  bool fence_tells_end() const { return fence_point_.fence && !has_epilogue_; }

  // These need the graph's lock.
  bool lets_submit(const Event& dependent) const;
  void follow(Event& earlier);
  bool schedule();
  bool submit();
  void unblock_dependents(Line& ready);
  void submit_dependents(Sequel& sequel);
  void gather_due_callbacks(Tasks& due);
  void leave_queue();

  bool starting() override { return begin(true); }
  bool preparing() override { return begin(false); }
  bool begin(bool is_running);
  void finished(const pipe::BatchResult& result) override;
  void fail_with_exception();
  void run_epilogue();
  void drop_command();
  void end(cl_int status);
  void end_alone(cl_int status, Sequel& sequel);
  void run_due_callbacks();

  const std::shared_ptr<Context> context_;
  const std::shared_ptr<Queue> queue_;
  const cl_command_type type_;
  const bool has_epilogue_ = false;
  const bool prints_ = false;
  const bool follows_all_ = false;  // A marker or a barrier without a wait list.
  Tasks epilogue_;
  Command command_;
  Events waits_;
  Events predecessors_;  // What else it follows in an out-of-order queue. They cannot fail it.
  Times times_;
  const std::unique_ptr<CommandWatch> watch_;
  const bool keeps_footprints_ = false;
  cl_int failure_ = CL_SUCCESS;  // Raised by the frontend's own share of the work.

  std::atomic<cl_int> status_;
  std::atomic<bool> has_listeners_ = false;
  std::atomic<bool> user_status_set_ = false;

  // Guarded by the graph's lock.
  size_t blockers_ = 1;  // Events that hold this one back, and one more until it is scheduled.
  Events dependents_;
  pipe::FencePoint fence_point_;
  Tasks listeners_;  // Each has the status that it waits for.
  Event* next_in_line_ = nullptr;
  std::list<std::shared_ptr<Event>>::iterator place_in_queue_;
};

}  // namespace indium::core
