// A pipe::Context on a CUDA stream.
#pragma once

#include <condition_variable>
#include <deque>

#include "drivers/nvidia/clock.hpp"
#include "drivers/nvidia/staging.hpp"
#include "pipe/screen.hpp"

namespace indium::nvidia {

// A batch is queued, then issued to the GPU, and retired when its event has passed. Those steps are
// taken by one thread at a time: the stream's own, or one that waits for it.
//
// Batches are issued ahead of the GPU, so their observers see them start early. That would be wrong
// around a batch without commands, whose observer moves memory on the host, and after one that
// failed. These two kinds are alone in flight.
class Stream final : public pipe::Context,
                     public pipe::Fence,
                     public std::enable_shared_from_this<Stream> {
 public:
  // Once the result is let go, the stream's thread waits for no further batch.
  static std::shared_ptr<pipe::Context> open(Gpu& gpu, Staging& staging);

  Stream(Gpu& gpu, Staging& staging);
  ~Stream() override;

  pipe::FencePoint submit(pipe::Batch batch) override;
  uint64_t value() const override { return retired_; }
  void wait(uint64_t value) override;

 private:
  struct Job {
    pipe::Batch batch;
    pipe::BatchResult result;
    Owned<cuda::Event> start;  // Only if it is timed.
    Owned<cuda::Event> end;    // Null if the GPU has no part in it, or if it `is_last`.
    bool is_last = false;      // It ends when the stream is idle.
  };

  void close();
  void work();
  // Until a batch after number `seen` comes. False when the thread is to end.
  bool sleep(uint64_t seen, uint64_t ns);
  // Issues up to batch number `last`, and retires. Returns whether anything happened.
  bool advance(uint64_t last);
  bool try_issue();
  bool try_retire();
  bool follow(const pipe::FencePoint& point);
  void issue(Job& job);
  void run(const pipe::Command& command);
  Owned<cuda::Event> record(bool timed);

  Gpu& gpu_;
  Staging& staging_;

  std::mutex mutex_;
  std::condition_variable submitted_changed_;
  std::deque<Job> jobs_;  // From number retired_ + 1 on.
  bool has_thread_ = false;
  bool is_closed_ = false;
  std::atomic<uint64_t> submitted_ = 0;
  std::atomic<uint64_t> awaited_ = 0;  // Up to here, threads that wait see to the batches.
  std::atomic<uint64_t> issued_ = 0;
  std::atomic<uint64_t> retired_ = 0;

  // The rest belongs to the thread that sets this.
  std::atomic<bool> advancing_ = false;
  Owned<cuda::Stream> stream_;
  std::vector<Owned<cuda::Event>> spare_events_[2];  // By whether they are timed.
  Clock clock_;
  bool must_drain_ = false;
};

}  // namespace indium::nvidia
