// Takes one batch at a time through its commands.
#pragma once

#include <atomic>

#include "drivers/llvmpipe/dealer.hpp"
#include "drivers/llvmpipe/job.hpp"
#include "pipe/batch.hpp"

namespace indium::llvmpipe {

// What a thread brings to the work.
struct Hand {
  uint32_t number;  // Among the threads that may work on the batch.
  Scratch& scratch;
  uint64_t stack_room;  // For jobs.
};

// No thread owns a batch. One calls advance() until it meets a job worth sharing, any number then
// call help(), and the last of them to return calls advance() again.
class BatchRunner {
 public:
  explicit BatchRunner(uint32_t threads) : threads_(threads), dealer_(threads) {}

  void load(pipe::Batch batch);
  bool is_loaded() const { return loaded_; }
  // True once the batch is over and its observer knows; false when there is a job to share.
  bool advance(const Hand& hand);
  // Returns when the shared job has no more to deal out. Thread-safe.
  void help(const Hand& hand);
  // Fails the batch, whose threads a fork has left behind.
  void abandon();

  // Of the shared job.
  uint32_t helpers_wanted() const { return dealer_.thread_count(); }
  uint64_t stack_needed() const { return job_->stack_size; }

 private:
  bool start();
  bool run_commands(const Hand& hand);
  bool run_alone(const Hand& hand, Chunk& left);
  void finish_job();
  void report();
  // Turns an exception into the batch's result.
  template <typename Step>
  void attempt(const Step& step);
  void fail(pipe::Status status, const char* reason);

  uint32_t threads_;
  pipe::Batch batch_;
  pipe::BatchResult result_;
  bool loaded_ = false;
  bool started_ = false;
  std::atomic<bool> failed_ = false;
  size_t next_command_ = 0;
  std::unique_ptr<Job> job_;
  Dealer dealer_;
  alignas(64) std::atomic<uint64_t> busy_ns_ = 0;
};

}  // namespace indium::llvmpipe
