#include "drivers/llvmpipe/batch_runner.hpp"

#include <algorithm>
#include <utility>

#include "drivers/common/attempt.hpp"
#include "drivers/llvmpipe/thread.hpp"

namespace indium::llvmpipe {
namespace {

// A shorter job would be over before other threads had made up for the cost of calling them.
constexpr uint64_t worth_sharing_ns = 6000;

class HostCallJob final : public Job {
 public:
  explicit HostCallJob(const pipe::HostCall& call) : call_(call) { stack_size = 1 << 20; }
  void run(uint64_t /*first_unit*/, uint64_t /*count*/, Scratch& /*scratch*/) override {
    call_.function();
  }

 private:
  const pipe::HostCall& call_;
};

std::unique_ptr<Job> make_job(const pipe::HostCall& call) {
  return std::make_unique<HostCallJob>(call);
}

}  // namespace

template <typename Step>
void BatchRunner::attempt(const Step& step) {
  common::attempt(step, [&](pipe::Status status, const char* reason) { fail(status, reason); });
}

void BatchRunner::fail(pipe::Status status, const char* reason) {
  stealer_.close();
  if (!failed_.exchange(true)) common::note_failure(result_, status, reason);
}

void BatchRunner::load(pipe::Batch batch) {
  batch_ = std::move(batch);
  result_ = {};
  loaded_ = true;
  started_ = false;
  failed_.store(false, std::memory_order_relaxed);
  next_command_ = 0;
}

bool BatchRunner::advance(const Worker& worker) {
  bool sharing = false;
  attempt([&] { sharing = (started_ || start()) && !run_commands(worker); });
  worker.scratch.trim();
  if (!sharing) report();
  return !sharing;
}

bool BatchRunner::start() {
  started_ = true;
  if (batch_.observer && !batch_.observer->starting()) {
    fail(pipe::Status::DependencyFailed, "a command that this one waits for has failed");
    return false;
  }
  if (batch_.timed) result_.start_ns = now_ns();
  return true;
}

// False when it stops at a job to share.
bool BatchRunner::run_commands(const Worker& worker) {
  if (job_ && !failed_) finish_job();
  while (!failed_ && next_command_ < batch_.commands.size()) {
    job_ = std::visit([](const auto& command) { return make_job(command); },
                      batch_.commands[next_command_++]);
    // Making the job may have meant waiting for the compiler, which is not the command's time.
    if (batch_.timed && next_command_ == 1) result_.start_ns = now_ns();
    busy_ns_.store(0, std::memory_order_relaxed);
    Chunk left = {0, job_->units};
    if (!run_alone(worker, left)) {
      if (job_->units_wait)
        stealer_.reset_in_order(left);
      else
        stealer_.reset(left, job_->expected_ns);
      return false;
    }
    finish_job();
  }
  return true;
}

// Runs a job that is not worth sharing. A kernel's time can change with its arguments, so a first
// part is timed; if that proves the guess wrong, the result is false and the rest is in `left`.
bool BatchRunner::run_alone(const Worker& worker, Chunk& left) {
  if (left.count == 0) return true;
  const bool divisible = left.count > 1 && threads_ > 1;
  if (job_->stack_size > worker.stack_room) return false;
  if (divisible && (job_->units_wait || job_->expected_ns > worth_sharing_ns)) return false;

  const uint64_t start = now_ns();
  const auto run = [&](uint64_t count) {
    job_->run(left.first, count, worker.scratch);
    left = {left.first + count, left.count - count};
    const uint64_t elapsed = now_ns() - start;
    busy_ns_.store(elapsed, std::memory_order_relaxed);
    return elapsed;
  };
  if (divisible && run(util::divide_up(left.count, 8)) > worth_sharing_ns / 2) {
    job_->expected_ns = unknown_duration;
    return false;
  }
  run(left.count);
  return true;
}

void BatchRunner::help(const Worker& worker) {
  // The search for chunks is not timed, or a tiny job would seem worth sharing for ever.
  uint64_t busy_ns = 0;
  attempt([&] {
    uint32_t share = worker.number;
    while (const std::optional<Chunk> chunk = stealer_.take(share)) {
      const uint64_t start = now_ns();
      job_->run(chunk->first, chunk->count, worker.scratch);
      busy_ns += now_ns() - start;
    }
  });
  if (busy_ns != 0) busy_ns_.fetch_add(busy_ns, std::memory_order_relaxed);
  worker.scratch.trim();
}

void BatchRunner::finish_job() {
  job_->finished(busy_ns_.load(std::memory_order_relaxed));
  job_.reset();
}

void BatchRunner::report() {
  if (batch_.timed) result_.end_ns = now_ns();
  if (result_.start_ns == 0) result_.start_ns = result_.end_ns;
  job_.reset();
  const pipe::Batch batch = std::exchange(batch_, {});
  if (batch.observer) attempt([&] { batch.observer->finished(result_); });
  loaded_ = false;
}

void BatchRunner::abandon() {
  // The job may be half made or half destroyed, so it is left as it is.
  [[maybe_unused]] const Job* lost = job_.release();
  loaded_ = true;
  started_ = true;
  fail(pipe::Status::DeviceLost, "the process forked while the command was running");
}

}  // namespace indium::llvmpipe
