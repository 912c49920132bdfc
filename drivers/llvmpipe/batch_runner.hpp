// Takes one batch at a time through its commands.
#pragma once

#include <atomic>

#include "drivers/llvmpipe/job.hpp"
#include "drivers/llvmpipe/work_stealing.hpp"
#include "pipe/batch.hpp"

namespace indium::llvmpipe {

// A thread in a worker slot, as a batch sees it.
struct Worker {
  uint32_t number;  // Among the threads that may work on the batch.
  Scratch& scratch;
  uint64_t stack_room;  // For jobs.
};

// No thread owns a batch. One calls advance() until it meets a job worth sharing, any number then
// call help(), and the last of them to return calls advance() again.
class BatchRunner {
 public:
  explicit BatchRunner(uint32_t threads) : threads_(threads), stealer_(threads) {}

  void load(pipe::Batch batch);
  bool is_loaded() const { return loaded_; }
  // True once the batch is over and its observer knows; false when there is a job to share.
  bool advance(const Worker& worker);
  // Returns when the shared job has no more chunks. Thread-safe.
  void help(const Worker& worker);
  // Fails the batch, whose threads a fork has left behind.
  void abandon();

  // Of the shared job.
  uint32_t helpers_wanted() const { return stealer_.thread_count(); }
  uint64_t stack_needed() const { return job_->stack_size; }

 private:
  bool start();
  bool run_commands(const Worker& worker);
  bool run_alone(const Worker& worker, Chunk& left);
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
  WorkStealer stealer_;
  alignas(64) std::atomic<uint64_t> busy_ns_ = 0;
};

}  // namespace indium::llvmpipe
