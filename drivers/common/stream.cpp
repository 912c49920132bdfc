#include "drivers/common/stream.hpp"

#include <algorithm>

#include "drivers/common/attempt.hpp"
#include "drivers/common/backoff.hpp"
#include "util/float_mode.hpp"

namespace indium::common {
namespace {

using util::now_ns;

constexpr size_t thread_stack_size = 8 << 20;
constexpr uint64_t thread_spin_ns = 200'000;
constexpr uint64_t grace_ns = 3000;
// While the application waits for each batch itself, the stream's thread looks this seldom. Each
// look takes cache lines from the application.
constexpr uint64_t distant_ns = 15'000;
constexpr auto thread_lifetime = std::chrono::seconds(1);
// With many more in flight, CUDA would make a launch spin until there is room.
constexpr uint64_t most_in_flight = 128;

void stand_by(const Backoff& backoff, uint64_t ns) {
  const uint64_t end = now_ns() + ns;
  do backoff.pause();
  while (now_ns() < end);
}

}  // namespace

std::shared_ptr<pipe::Context> Stream::open(std::unique_ptr<Channel> channel) {
  auto stream = std::make_shared<Stream>(std::move(channel));
  return {static_cast<pipe::Context*>(stream.get()), [stream](pipe::Context*) { stream->close(); }};
}

pipe::FencePoint Stream::submit(pipe::Batch batch) {
  if (channel_->is_inherited())
    throw pipe::Error(pipe::Status::DeviceLost, "a forked child cannot use its parent's GPU");
  const std::lock_guard lock(mutex_);
  if (!has_thread_) {
    has_thread_ = util::start_thread("indium-gpu", thread_stack_size,
                                     [self = shared_from_this()] { self->work(); });
    if (!has_thread_) throw pipe::Error(pipe::Status::OutOfResources, "cannot start a thread");
  }
  jobs_.push_back({std::move(batch)});
  const uint64_t number = ++submitted_;
  submitted_changed_.notify_one();
  return {shared_from_this(), number};
}

void Stream::wait(uint64_t value) {
  if (channel_->is_inherited()) return;
  if (awaited_ < value) awaited_ = value;
  for (const Backoff backoff; retired_ < value;)
    if (!advance(value) && retired_ < value) backoff.pause();
}

void Stream::close() {
  if (channel_->is_inherited()) return;
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  submitted_changed_.notify_one();
}

void Stream::work() {
  Backoff backoff(thread_spin_ns);
  for (uint64_t seen = 0;;) {
    if (const uint64_t newest = submitted_; newest != seen) {
      backoff.restart();
      // Whoever submitted to an idle stream may be about to wait, and has the batch in its cache.
      while (retired_ >= seen && backoff.waited_ns() < grace_ns) backoff.pause();
      seen = newest;
    }
    if (std::max<uint64_t>(retired_, awaited_) < seen && advance(UINT64_MAX))
      backoff.restart();
    else if (const uint64_t sleep_ns = backoff.sleep_ns(); sleep_ns == 0)
      stand_by(backoff, seen != 0 && awaited_ >= seen ? distant_ns : 0);
    else if (!sleep(seen, sleep_ns))
      return;
  }
}

bool Stream::sleep(uint64_t seen, uint64_t ns) {
  const bool has_work = std::max<uint64_t>(retired_, awaited_) < seen;
  std::unique_lock lock(mutex_);
  submitted_changed_.wait_for(lock, has_work ? std::chrono::nanoseconds(ns) : thread_lifetime,
                              [&] { return submitted_ != seen || (is_closed_ && !has_work); });
  return has_thread_ =
             submitted_ != seen || has_work || std::max<uint64_t>(retired_, awaited_) < seen;
}

Stream::Job& Stream::job(uint64_t batch) {
  const std::lock_guard lock(mutex_);
  return jobs_[batch - retired_ - 1];
}

bool Stream::advance(uint64_t last) {
  if (advancing_.load(std::memory_order_relaxed) || advancing_.exchange(true)) return false;
  struct {
    uint64_t last;
    bool progress = false;
  } turn{last};  // One object, so that the function below needs no memory.
  channel_->with_gpu([this, &turn] {
    const util::QuickFloatMode mode;
    while (step(turn.last)) turn.progress = true;
  });
  advancing_ = false;
  return turn.progress;
}

// Issuing comes first, since it keeps the GPU busy.
bool Stream::step(uint64_t last) {
  if (issued_ < std::min<uint64_t>(last, submitted_) && try_issue()) return true;
  if (!submitter_.flush()) must_drain_ = true;
  return retired_ < std::min(last, issued_) && (try_retire() || submitter_.collect());
}

bool Stream::try_issue() {
  const uint64_t in_flight = issued_ - retired_;
  const uint64_t number = issued_ + 1;
  Job& next = job(number);
  const std::vector<pipe::Command>& commands = next.batch.commands;
  const bool on_gpu = !commands.empty() && std::ranges::none_of(commands, [&](const auto& command) {
    return channel_->needs_host(command);
  });
  if (in_flight != 0 && (!on_gpu || must_drain_ || in_flight >= most_in_flight)) return false;
  std::vector<pipe::FencePoint>& waits = next.batch.waits;
  std::erase_if(waits,
                [](const pipe::FencePoint& point) { return point.fence->value() >= point.value; });
  if (!waits.empty() &&
      !(on_gpu && std::ranges::all_of(waits, [&](const auto& point) { return follow(point); })))
    return false;

  pipe::BatchObserver* observer = next.batch.observer.get();
  const bool is_next = in_flight == 0 && waits.empty();
  if (observer != nullptr && !(is_next ? observer->starting() : observer->preparing()))
    next.result.status = pipe::Status::DependencyFailed;
  else
    issue(number, next, on_gpu);
  // A driver may have a quicker way to wait for all of its work than for a part.
  const bool is_last = !next.batch.timed && awaited_ == number && submitted_ == number;
  submitter_.complete(number, is_last);
  must_drain_ = !on_gpu || is_last || next.result.status != pipe::Status::Ok;
  issued_ = number;
  return true;
}

// Returns whether later work in this stream is sure to follow the point.
bool Stream::follow(const pipe::FencePoint& point) {
  auto& other = static_cast<Stream&>(*point.fence);
  return &other == this || other.submitter_.let_follow(*channel_, point.value);
}

void Stream::issue(uint64_t number, Job& job, bool on_gpu) {
  pipe::BatchResult& result = job.result;
  if (job.batch.timed) result.start_ns = now_ns();
  const auto run_commands = [&] {
    for (const pipe::Command& command : job.batch.commands) {
      if (on_gpu || !channel_->needs_host(command)) {
        submitter_.add(number, command, job.batch.timed && on_gpu);
        continue;
      }
      submitter_.drain();
      if (result.status == pipe::Status::Ok) channel_->run_on_host(command);
    }
  };
  attempt(run_commands,
          [&](pipe::Status status, const char* reason) { note_failure(result, status, reason); });
  if (on_gpu && result.status == pipe::Status::Ok) return;
  submitter_.drain();
  if (job.batch.timed) result.end_ns = now_ns();
}

void Stream::made_progress() {
  while (retired_ < issued_ && try_retire()) {
  }
}

bool Stream::try_retire() {
  if (submitter_.holds(retired_ + 1)) return false;
  Job& oldest = job(retired_ + 1);
  if (oldest.batch.timed) {
    // A GPU's clock is read with some delay, so keep its times in order and in the past.
    pipe::BatchResult& result = oldest.result;
    const uint64_t now = now_ns();
    const uint64_t duration = std::max(result.end_ns, result.start_ns) - result.start_ns;
    result.start_ns = std::min(std::max(result.start_ns, last_end_ns_), now);
    last_end_ns_ = result.end_ns = std::min(result.start_ns + duration, now);
  }
  oldest.batch.commands.clear();
  if (oldest.batch.observer) oldest.batch.observer->finished(oldest.result);

  std::unique_lock lock(mutex_);
  const Job done = std::move(oldest);
  jobs_.pop_front();
  ++retired_;
  lock.unlock();  // The observer's destructor may call the driver.
  return true;
}

}  // namespace indium::common
