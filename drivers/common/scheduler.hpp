#pragma once

#include <atomic>
#include <condition_variable>

#include "drivers/common/transfer.hpp"

namespace indium::common {

// The one context of a GPU, which all its queues share. Its ring runs batches in the order of
// submission, so their waits, which name earlier batches, need nothing more.
//
// One thread issues batches and another retires them; each ends after a second without work.
// Batches are issued ahead of the GPU. That would be wrong for one that the host takes part in,
// and after one that failed, so these are alone in flight.
class Scheduler final : public pipe::Context,
                        public pipe::Fence,
                        public std::enable_shared_from_this<Scheduler> {
 public:
  explicit Scheduler(Transfers& transfers) : transfers_(transfers), gpu_(transfers.gpu()) {}

  pipe::FencePoint submit(pipe::Batch batch) override;
  uint64_t value() const override { return retired_; }
  void wait(uint64_t value) override;

 private:
  struct Job {
    pipe::Batch batch;
    pipe::BatchResult result;
    std::unique_ptr<Flight> flight;  // Null once the GPU has no part in it.
  };

  struct Worker {
    const char* name;
    void (Scheduler::*work)();
    std::condition_variable wake;
    bool is_running = false;
  };

  void start(Worker& worker);
  // Until there is work. False when the thread is to end.
  bool await(Worker& worker, std::unique_lock<std::mutex>& lock,
             const std::function<bool()>& has_work);
  void issue_jobs();
  void retire_jobs();
  void issue(Job& job, bool is_next);
  void run(const pipe::Command& command, Flight& flight);
  void retire(Job& job);

  Transfers& transfers_;
  Gpu& gpu_;

  std::mutex mutex_;
  std::deque<Job> jobs_;  // From number retired_ + 1 on.
  uint64_t submitted_ = 0;
  uint64_t issued_ = 0;
  std::atomic<uint64_t> retired_ = 0;
  std::condition_variable retired_changed_;
  Worker issuer_{"indium-issue", &Scheduler::issue_jobs};
  Worker retirer_{"indium-retire", &Scheduler::retire_jobs};
  uint64_t last_end_ns_ = 0;  // The retirer's.
};

}  // namespace indium::common
