#pragma once

#include "frontend/core/event.hpp"
#include "frontend/core/streams.hpp"

namespace indium::core {

// An in-order queue is one stream of batches. An out-of-order queue has several, and a command that
// has to wait in the event graph lets later ones pass.
class Queue : public ObjectOf<cl_command_queue, Tag::Queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  static constexpr cl_command_queue_properties supported_flags =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

  static std::shared_ptr<Queue> make(Context& context, Device& device,
                                     cl_command_queue_properties flags, Properties properties);

  Context& context() const { return *context_; }
  const Device& device() const { return *device_; }
  cl_command_queue_properties flags() const { return flags_; }
  const Properties& properties() const { return properties_; }
  uint64_t number() const { return number_; }  // Counts the process's queues, from 1.
  bool profiles() const { return flags_ & CL_QUEUE_PROFILING_ENABLE; }

  std::shared_ptr<Event> enqueue(Command command, Events waits);
  void finish();
  // Appends the commands that the device has. Needs the event graph's lock.
  void list_submitted(Events& list) const;
  // Throws, once, if a command has failed by itself and not through its wait list. Few applications
  // look at events, so calls that block ask.
  void check_faults();

 private:
  friend class Event;

  Queue(Context& context, Device& device, cl_command_queue_properties flags, Properties properties);

  void order(Event& event);
  void keep_pace(size_t excess);

  const std::shared_ptr<Context> context_;
  const std::shared_ptr<Device> device_;
  const cl_command_queue_properties flags_;
  const Properties properties_;
  const uint64_t number_;
  std::atomic<cl_int> fault_ = CL_SUCCESS;
  std::atomic<uint64_t> ended_ = 0;  // Counts commands.
  std::atomic<uint64_t> stalled_at_ = UINT64_MAX;

  // Guarded by the event graph's lock.
  Streams streams_;
  std::list<std::shared_ptr<Event>> unfinished_;
  std::weak_ptr<Event> barrier_;
  size_t on_device_ = 0;
  size_t printing_on_device_ = 0;
  Event::Line awaiting_printer_;  // Ready, but held back until one of those ends.
};

void finish_all_queues(Context& context);

}  // namespace indium::core
