#include "drivers/nvidia/stream.hpp"

#include <algorithm>

#include "drivers/common/attempt.hpp"
#include "drivers/nvidia/shader.hpp"
#include "drivers/nvidia/transfer.hpp"
#include "util/thread.hpp"

namespace indium::nvidia {
namespace {

using common::attempt;

constexpr size_t thread_stack_size = 8 << 20;
constexpr uint64_t thread_spin_ns = 200'000;
constexpr uint64_t grace_ns = 3000;
// While the application waits for each batch itself, the stream's thread looks this seldom. Each
// look takes cache lines from the application.
constexpr uint64_t distant_ns = 15'000;
constexpr auto thread_lifetime = std::chrono::seconds(1);
// With many more in flight, CUDA would make a launch spin until there is room.
constexpr uint64_t most_in_flight = 128;

bool runs_on_host(const pipe::Command& command) {
  if (const auto* copy = std::get_if<pipe::Copy>(&command)) return needs_host(*copy);
  const auto* fill = std::get_if<pipe::Fill>(&command);
  return fill != nullptr && needs_host(*fill);
}

void stand_by(const Patience& patience, uint64_t ns) {
  const uint64_t end = now_ns() + ns;
  do patience.pause();
  while (now_ns() < end);
}

}  // namespace

std::shared_ptr<pipe::Context> Stream::open(Gpu& gpu, Staging& staging) {
  auto stream = std::make_shared<Stream>(gpu, staging);
  return {static_cast<pipe::Context*>(stream.get()), [stream](pipe::Context*) { stream->close(); }};
}

Stream::Stream(Gpu& gpu, Staging& staging) : gpu_(gpu), staging_(staging) {
  const Current current(gpu_);
  stream_ = create_stream();
}

Stream::~Stream() {
  const Current current(gpu_);
  for (auto& events : spare_events_) events.clear();
  clock_ = {};
  stream_.reset();
}

pipe::FencePoint Stream::submit(pipe::Batch batch) {
  cuda::refuse_forked_child();
  const std::lock_guard lock(mutex_);
  if (!has_thread_) {
    has_thread_ = util::start_thread("indium-nvidia", thread_stack_size,
                                     [self = shared_from_this()] { self->work(); });
    if (!has_thread_) throw pipe::Error(pipe::Status::OutOfResources, "cannot start a thread");
  }
  jobs_.push_back({std::move(batch)});
  const uint64_t number = ++submitted_;
  submitted_changed_.notify_one();
  return {shared_from_this(), number};
}

void Stream::wait(uint64_t value) {
  if (cuda::is_forked_child()) return;
  if (awaited_ < value) awaited_ = value;
  for (const Patience patience; retired_ < value;)
    if (!advance(value) && retired_ < value) patience.pause();
}

void Stream::close() {
  if (cuda::is_forked_child()) return;
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  submitted_changed_.notify_one();
}

void Stream::work() {
  Patience patience(thread_spin_ns);
  for (uint64_t seen = 0;;) {
    if (const uint64_t newest = submitted_; newest != seen) {
      patience.restart();
      // Whoever submitted to an idle stream may be about to wait, and has the batch in its cache.
      while (retired_ >= seen && patience.waited_ns() < grace_ns) patience.pause();
      seen = newest;
    }
    if (std::max<uint64_t>(retired_, awaited_) < seen && advance(UINT64_MAX))
      patience.restart();
    else if (const uint64_t sleep_ns = patience.sleep_ns(); sleep_ns == 0)
      stand_by(patience, seen != 0 && awaited_ >= seen ? distant_ns : 0);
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

bool Stream::advance(uint64_t last) {
  if (advancing_.load(std::memory_order_relaxed) || advancing_.exchange(true)) return false;
  bool progress = false;
  {
    const Current current(gpu_);
    // Issuing comes first, since it keeps the GPU busy.
    while ((issued_ < std::min<uint64_t>(last, submitted_) && try_issue()) ||
           (retired_ < std::min<uint64_t>(last, issued_) && try_retire()))
      progress = true;
  }
  advancing_ = false;
  return progress;
}

bool Stream::try_issue() {
  const uint64_t in_flight = issued_ - retired_;
  std::unique_lock lock(mutex_);
  Job& job = jobs_[in_flight];
  lock.unlock();

  const std::vector<pipe::Command>& commands = job.batch.commands;
  const bool on_gpu = !commands.empty() && std::ranges::none_of(commands, runs_on_host);
  if (in_flight != 0 && (!on_gpu || must_drain_ || in_flight >= most_in_flight)) return false;
  std::vector<pipe::FencePoint>& waits = job.batch.waits;
  std::erase_if(waits,
                [](const pipe::FencePoint& point) { return point.fence->value() >= point.value; });
  if (!waits.empty() &&
      !(on_gpu && std::ranges::all_of(waits, [&](const auto& point) { return follow(point); })))
    return false;

  pipe::BatchObserver* observer = job.batch.observer.get();
  const bool is_next = in_flight == 0 && waits.empty();
  if (observer != nullptr && !(is_next ? observer->starting() : observer->preparing()))
    job.result.status = pipe::Status::DependencyFailed;
  else if (!commands.empty())
    attempt(job.result, [&] { issue(job); });
  else
    job.result.start_ns = job.result.end_ns = now_ns();
  must_drain_ = !on_gpu || job.is_last || job.result.status != pipe::Status::Ok;
  ++issued_;
  return true;
}

// Returns whether later work in this stream is sure to follow the point.
bool Stream::follow(const pipe::FencePoint& point) {
  auto& other = static_cast<Stream&>(*point.fence);
  if (other.issued_ < point.value) return false;
  const std::lock_guard lock(other.mutex_);
  if (other.retired_ >= point.value) return true;
  const Job& earlier = other.jobs_[point.value - other.retired_ - 1];
  return earlier.end &&
         cuda::api().wait_in_stream(stream_.get(), earlier.end.get(), 0) == cuda::Result::Success;
}

void Stream::issue(Job& job) {
  const std::vector<pipe::Command>& commands = job.batch.commands;
  if (std::ranges::all_of(commands, runs_on_host)) {
    job.result.start_ns = now_ns();
    for (const pipe::Command& command : commands) run(command);
    job.result.end_ns = now_ns();
    return;
  }
  if (job.batch.timed) {
    if (issued_ == retired_ || !clock_.is_set()) clock_.calibrate(stream_.get());
    job.start = record(true);
  }
  try {
    for (const pipe::Command& command : commands) {
      if (commands.size() > 1 && runs_on_host(command)) wait_for(stream_.get());
      run(command);
    }
  } catch (const pipe::Error&) {
    wait_for(stream_.get());  // What was issued still uses the batch's memory.
    throw;
  }
  // An event would only make the wait longer.
  job.is_last = !job.batch.timed && awaited_ == issued_ + 1 && submitted_ == issued_ + 1;
  if (!job.is_last) job.end = record(job.batch.timed);
}

void Stream::run(const pipe::Command& command) {
  if (const auto* launch = std::get_if<pipe::Launch>(&command))
    static_cast<const Shader&>(*launch->shader).launch(*launch, stream_.get());
  else if (const auto* copy = std::get_if<pipe::Copy>(&command))
    nvidia::run(*copy, staging_, stream_.get());
  else
    nvidia::run(std::get<pipe::Fill>(command), stream_.get());
}

Owned<cuda::Event> Stream::record(bool timed) {
  std::vector<Owned<cuda::Event>>& spare = spare_events_[timed];
  if (spare.empty()) spare.push_back(create_event(timed));
  Owned<cuda::Event> event = std::move(spare.back());
  spare.pop_back();
  cuda::check(cuda::api().record_event(event.get(), stream_.get()), "record an event");
  return event;
}

bool Stream::try_retire() {
  std::unique_lock lock(mutex_);
  Job& job = jobs_.front();
  lock.unlock();

  bool is_running = false;
  attempt(job.result, [&] {
    is_running = job.is_last ? !is_idle(stream_.get()) : job.end && !has_passed(job.end.get());
    if (is_running || !job.start || !job.end) return;
    job.result.start_ns = clock_.time_of(job.start.get());
    job.result.end_ns = clock_.time_of(job.end.get());
  });
  if (is_running) return false;
  job.batch.commands.clear();
  if (job.batch.observer) job.batch.observer->finished(job.result);

  lock.lock();
  Job done = std::move(job);
  jobs_.pop_front();
  ++retired_;
  lock.unlock();
  if (done.start && done.end) clock_.follow(done.end);
  for (Owned<cuda::Event>* event : {&done.start, &done.end})
    if (*event) spare_events_[done.batch.timed].push_back(std::move(*event));
  return true;
}

}  // namespace indium::nvidia
