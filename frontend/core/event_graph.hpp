#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace indium::core {

class Queue;

// Guards the links between a context's events, and its queues' lists of them.
class EventGraph {
 public:
  EventGraph();
  ~EventGraph();
  EventGraph(const EventGraph&) = delete;

  // Throws in a child that was forked while another thread was changing the graph.
  std::unique_lock<std::mutex> lock();
  bool is_torn() const { return is_torn_; }

  std::condition_variable changed;  // An event was submitted, or ended.
  std::vector<std::weak_ptr<Queue>> queues;

 private:
  friend class GraphList;

  void recover_from_fork();

  std::mutex mutex_;
  bool is_torn_ = false;
};

}  // namespace indium::core
