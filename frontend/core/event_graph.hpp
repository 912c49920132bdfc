#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "frontend/core/fork.hpp"

namespace indium::core {

class Queue;

// Guards the links between a context's events, and its queues' lists of them.
class EventGraph {
 public:
  // Throws if the graph is torn.
  std::unique_lock<std::mutex> lock();
  // True in a forked child that lacks a thread which was changing the graph or ending a command.
  bool is_torn();
  void check_not_torn();

  std::condition_variable changed;  // An event was submitted, or ended.
  std::vector<std::weak_ptr<Queue>> queues;

 private:
  void recover_from_fork();
  void resume_commands();
  void tear();

  std::mutex mutex_;
  ForkWatch watch_;
  std::atomic<bool> is_torn_ = false;
};

}  // namespace indium::core
