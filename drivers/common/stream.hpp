// The batch engine of every GPU driver: a pipe::Context on a channel.
#pragma once

#include <atomic>
#include <condition_variable>

#include "drivers/common/submitter.hpp"
#include "pipe/screen.hpp"

namespace indium::common {

// A batch is queued, then issued to the GPU, and retired when its work has ended. Those steps are
// taken by one thread at a time: the stream's own, or one that waits for it.
//
// Batches are issued ahead of the GPU, so their observers see them start early. That would be wrong
// around a batch that the host takes part in, and after one that failed. These two kinds are alone
// in flight. The first includes a batch without commands, whose observer moves memory on the host.
class Stream final : public pipe::Context,
                     public pipe::Fence,
                     public std::enable_shared_from_this<Stream>,
                     private Submitter::Client {
 public:
  // Once the result is let go, the stream's thread waits for no further batch.
  static std::shared_ptr<pipe::Context> open(std::unique_ptr<Channel> channel);

  explicit Stream(std::unique_ptr<Channel> channel) : channel_(std::move(channel)) {}

  // Its launches' shaders are common::Shader.
  pipe::FencePoint submit(pipe::Batch batch) override;
  uint64_t value() const override { return retired_; }
  void wait(uint64_t value) override;

 private:
  struct Job {
    pipe::Batch batch;
    pipe::BatchResult result;
  };

  pipe::BatchResult& result_of(uint64_t batch) override { return job(batch).result; }
  void made_progress() override;

  Job& job(uint64_t batch);
  void close();
  void work();
  // Until a batch after number `seen` comes. False when the thread is to end.
  bool sleep(uint64_t seen, uint64_t ns);
  // Issues up to batch number `last`, and retires. Returns whether anything happened.
  bool advance(uint64_t last);
  bool step(uint64_t last);
  bool try_issue();
  bool follow(const pipe::FencePoint& point);
  void issue(uint64_t number, Job& job, bool on_gpu);
  bool try_retire();

  const std::unique_ptr<Channel> channel_;

  std::mutex mutex_;
  std::condition_variable submitted_changed_;
  std::deque<Job> jobs_;  // From number retired_ + 1 on.
  bool has_thread_ = false;
  bool is_closed_ = false;
  std::atomic<uint64_t> submitted_ = 0;
  std::atomic<uint64_t> awaited_ = 0;  // Up to here, threads that wait see to the batches.
  std::atomic<uint64_t> retired_ = 0;

  // The rest belongs to the thread that sets this.
  std::atomic<bool> advancing_ = false;
  Submitter submitter_{*channel_, *this};
  uint64_t issued_ = 0;
  bool must_drain_ = false;
  uint64_t last_end_ns_ = 0;
};

}  // namespace indium::common
