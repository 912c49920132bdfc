#include "frontend/core/event_graph.hpp"

#include <algorithm>

#include "frontend/core/queue.hpp"

namespace indium::core {

std::unique_lock<std::mutex> EventGraph::lock() {
  check_not_torn();
  return std::unique_lock(mutex_);
}

bool EventGraph::is_torn() {
  watch_.check([&] { recover_from_fork(); });
  return is_torn_;
}

void EventGraph::check_not_torn() {
  require(!is_torn(), CL_OUT_OF_RESOURCES, "the process forked while the context was busy");
}

void EventGraph::recover_from_fork() {
  // The old one would wait for threads that the child does not have.
  new (&changed) std::condition_variable;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) is_torn_ = true;
  try {
    if (!is_torn_) resume_commands();
  } catch (const std::exception&) {
    is_torn_ = true;
  }
}

// Drivers start no thread in a child until somebody waits, and the application may only poll.
void EventGraph::resume_commands() {
  Events inherited;
  for (const std::weak_ptr<Queue>& each : queues)
    if (const std::shared_ptr<Queue> queue = each.lock()) queue->list_submitted(inherited);
  if (inherited.empty()) return;
  defer(prepare_task([this, inherited = std::move(inherited)](cl_int) {
    if (!std::ranges::all_of(inherited, &Event::ends_with_fence)) tear();
  }));
}

void EventGraph::tear() {
  const std::lock_guard lock(mutex_);
  is_torn_ = true;
  changed.notify_all();
}

}  // namespace indium::core
