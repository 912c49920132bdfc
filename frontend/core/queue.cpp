#include "frontend/core/queue.hpp"

#include <chrono>
#include <thread>

#include "frontend/check/hazards.hpp"
#include "util/thread.hpp"

namespace indium::core {
namespace {

// Commands that a device may fall behind by before an enqueue is held up.
constexpr size_t max_backlog = 4096;
constexpr uint64_t patience_ns = 2'000'000;
constexpr std::chrono::microseconds nap(20);

std::atomic<uint64_t> queue_count = 0;

}  // namespace

Queue::Queue(Context& context, Device& device, cl_command_queue_properties flags,
             Properties properties)
    : context_(share(context)),
      device_(share(device)),
      flags_(flags),
      properties_(std::move(properties)),
      number_(++queue_count),
      streams_(device.screen(), !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
  if (check::Hazards* hazards = context.hazards())
    hazards->add_queue(!(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

std::shared_ptr<Queue> Queue::make(Context& context, Device& device,
                                   cl_command_queue_properties flags, Properties properties) {
  std::shared_ptr<Queue> queue(new Queue(context, device, flags, std::move(properties)));
  EventGraph& graph = context.graph();
  const auto lock = graph.lock();
  // Pruning only when the list is full, and leaving room, keeps the cost of each queue constant.
  if (graph.queues.size() == graph.queues.capacity()) {
    std::erase_if(graph.queues, [](const std::weak_ptr<Queue>& each) { return each.expired(); });
    graph.queues.reserve(2 * graph.queues.size());
  }
  graph.queues.push_back(queue);
  return queue;
}

std::shared_ptr<Event> Queue::enqueue(Command command, Events waits) {
  auto event = std::make_shared<Event>(share(*this), std::move(command), std::move(waits));
  size_t excess = 0;
  bool accepted = false;
  try {
    const auto lock = context_->graph().lock();
    order(*event);
    event->place_in_queue_ = unfinished_.insert(unfinished_.end(), event);
    if (event->type() == CL_COMMAND_BARRIER) barrier_ = event;
    accepted = event->schedule();
    if (unfinished_.size() > max_backlog && on_device_ != 0)
      excess = unfinished_.size() - max_backlog;
  } catch (const std::exception&) {
    // The events that it already follows will drop it under the lock, where no callback may run.
    event->drop_command();
    throw;
  }
  if (!accepted) event->end(event->failure_);
  if (excess != 0) keep_pace(excess);
  return event;
}

// Waiting for commands to end bounds the memory of a flood of short ones. But a kernel may run for
// long, or until the host does something, so one that has outlasted a wait gets no second.
void Queue::keep_pace(size_t excess) {
  const uint64_t ended = ended_;
  if (ended == stalled_at_) return;
  for (const uint64_t start = util::now_ns(); ended_ - ended < excess;
       std::this_thread::sleep_for(nap)) {
    if (util::now_ns() - start < patience_ns) continue;
    stalled_at_ = ended;
    return;
  }
}

void Queue::order(Event& event) {
  for (const std::shared_ptr<Event>& earlier : event.waits_) event.follow(*earlier);
  if (unfinished_.empty()) return;

  if (!(flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    event.follow(*unfinished_.back());
  } else if (event.follows_all_) {
    // An earlier one of its kind stands for all before it, or a row of them would cost its square.
    for (auto earlier = unfinished_.rbegin(); earlier != unfinished_.rend(); ++earlier) {
      event.follow(*event.predecessors_.emplace_back(*earlier));
      if ((*earlier)->follows_all_) break;
    }
  } else if (const std::shared_ptr<Event> barrier = barrier_.lock()) {
    event.follow(*event.predecessors_.emplace_back(barrier));
  }
}

void Queue::finish() {
  Events pending;
  {
    const auto lock = context_->graph().lock();
    pending.assign(unfinished_.rbegin(), unfinished_.rend());
  }
  // Newest first: one wait then usually covers them all.
  for (const std::shared_ptr<Event>& event : pending)
    if (event == pending.front() || !event->ended()) event->wait();
  if (check::Hazards* hazards = context_->hazards()) hazards->observe_queue(this);
}

void Queue::list_submitted(Events& list) const {
  for (const std::shared_ptr<Event>& event : unfinished_)
    if (event->fence_point_.fence) list.push_back(event);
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
