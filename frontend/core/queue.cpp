#include "frontend/core/queue.hpp"

namespace indium::core {
namespace {

// Batches that a device may fall behind by, which bounds the memory that they hold.
constexpr uint64_t max_backlog = 4096;
constexpr uint64_t max_printing_backlog = 32;

void limit_backlog(const pipe::FencePoint& newest, uint64_t limit) {
  if (newest.fence && newest.value > newest.fence->value() + limit)
    newest.fence->wait(newest.value - limit / 2);
}

}  // namespace

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             Properties properties)
    : context_(share(context)),
      device_(share(device)),
      flags_(flags),
      properties_(std::move(properties)),
      stream_(device.screen().create_context()) {}

std::shared_ptr<Queue> Queue::make(Context& context, Device& device,
                                   cl_command_queue_properties flags, Properties properties) {
  std::shared_ptr<Queue> queue(new Queue(context, device, flags, std::move(properties)));
  EventGraph& graph = context.graph();
  const auto lock = graph.lock();
  std::erase_if(graph.queues, [](const std::weak_ptr<Queue>& each) { return each.expired(); });
  graph.queues.push_back(queue);
  return queue;
}

std::shared_ptr<Event> Queue::enqueue(Command command, Events waits) {
  const uint64_t backlog = command.prints() ? max_printing_backlog : max_backlog;
  command.allocate_printf_buffers(*device_);
  auto event = std::make_shared<Event>(share(*this), std::move(command), std::move(waits));
  pipe::FencePoint submitted;
  {
    const auto lock = context_->graph().lock();
    order(*event);
    event->place_in_queue_ = unfinished_.insert(unfinished_.end(), event);
    if (event->type() == CL_COMMAND_BARRIER) barrier_ = event;
    event->schedule();
    submitted = event->fence_point_;
  }
  limit_backlog(submitted, backlog);
  return event;
}

void Queue::order(Event& event) {
  for (const std::shared_ptr<Event>& earlier : event.waits_) event.follow(*earlier);
  if (unfinished_.empty()) return;

  const bool waits_for_all = event.waits_.empty() && (event.type() == CL_COMMAND_MARKER ||
                                                      event.type() == CL_COMMAND_BARRIER);
  if (!(flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    event.follow(*unfinished_.back());
  } else if (waits_for_all) {
    for (const std::shared_ptr<Event>& earlier : unfinished_) event.follow(*earlier);
  } else if (const std::shared_ptr<Event> barrier = barrier_.lock()) {
    event.follow(*barrier);
  }
}

void Queue::finish() {
  Events pending;
  {
    const auto lock = context_->graph().lock();
    pending.assign(unfinished_.rbegin(), unfinished_.rend());
  }
  // Newest first: one wait then usually covers them all.
  for (const std::shared_ptr<Event>& event : pending) event->wait();
}

void Queue::check_faults() {
  if (fault_ == CL_SUCCESS) return;
  require(fault_.exchange(CL_SUCCESS) == CL_SUCCESS, CL_OUT_OF_RESOURCES,
          "a command in the queue failed");
}

void finish_all_queues(Context& context) {
  std::vector<std::weak_ptr<Queue>> queues;
  {
    const auto lock = context.graph().lock();
    queues = context.graph().queues;
  }
  for (const std::weak_ptr<Queue>& each : queues)
    if (const std::shared_ptr<Queue> queue = each.lock()) queue->finish();
}

}  // namespace indium::core
