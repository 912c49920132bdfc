#include "drivers/common/scheduler.hpp"

#include <algorithm>

#include "drivers/common/attempt.hpp"
#include "drivers/common/resource.hpp"
#include "util/thread.hpp"

namespace indium::common {
namespace {

constexpr size_t thread_stack_size = 8 << 20;
constexpr auto thread_lifetime = std::chrono::seconds(1);
constexpr uint64_t most_in_flight = 24;

bool needs_host(const pipe::Command& command) {
  if (const auto* copy = std::get_if<pipe::Copy>(&command))
    return !copy->destination.resource || !copy->source.resource;
  const auto* fill = std::get_if<pipe::Fill>(&command);
  return fill != nullptr && !fill->destination.resource;
}

// The observer of a batch without commands moves memory on the host.
bool needs_host(const pipe::Batch& batch) {
  return batch.commands.empty() ||
         std::ranges::any_of(batch.commands, [](const auto& each) { return needs_host(each); });
}

void run_copy(const pipe::Copy& copy, Transfers& transfers, Flight& flight) {
  const pipe::Resource* to = copy.destination.resource.get();
  const pipe::Resource* from = copy.source.resource.get();
  const Move move = move_of(copy);
  if (to != nullptr && from != nullptr)
    transfers.copy(flight, move, buffer_of(*to), buffer_of(*from));
  else if (to != nullptr)
    transfers.exchange(move, buffer_of(*to), Direction::ToDevice);
  else if (from != nullptr)
    transfers.exchange(move, buffer_of(*from), Direction::ToHost);
  else
    move.run_on_host();
}

void run_fill(const pipe::Fill& fill, Transfers& transfers, Flight& flight) {
  const Move move = move_of(fill);
  if (!fill.destination.resource) return fill_on_host(move, fill.pattern);
  transfers.fill(flight, move, fill.pattern, buffer_of(*fill.destination.resource));
}

void run_launch(const pipe::Launch& launch, Flight& flight) {
  std::vector<const Buffer*> buffers;
  for (const auto& resource : launch.resources) buffers.push_back(&buffer_of(*resource));
  flight.add(*launch.shader, launch.block, launch.local_size, buffers);
}

}  // namespace

pipe::FencePoint Scheduler::submit(pipe::Batch batch) {
  gpu_.check_process();
  const std::lock_guard lock(mutex_);
  start(issuer_);
  start(retirer_);
  jobs_.push_back({std::move(batch)});
  issuer_.wake.notify_one();
  return {shared_from_this(), ++submitted_};
}

void Scheduler::wait(uint64_t value) {
  if (retired_ >= value || gpu_.is_inherited()) return;
  std::unique_lock lock(mutex_);
  retired_changed_.wait(lock, [&] { return retired_ >= value; });
}

void Scheduler::start(Worker& worker) {
  if (worker.is_running) return;
  worker.is_running =
      util::start_thread(worker.name, thread_stack_size,
                         [self = shared_from_this(), work = worker.work] { (*self.*work)(); });
  if (!worker.is_running) throw pipe::Error(pipe::Status::OutOfResources, "cannot start a thread");
}

bool Scheduler::await(Worker& worker, std::unique_lock<std::mutex>& lock,
                      const std::function<bool()>& has_work) {
  while (!worker.wake.wait_for(lock, thread_lifetime, has_work))
    if (jobs_.empty()) return worker.is_running = false;
  return true;
}

void Scheduler::issue_jobs() {
  std::unique_lock lock(mutex_);
  while (await(issuer_, lock, [&] { return issued_ < submitted_; })) {
    Job& job = jobs_[issued_ - retired_];
    const uint64_t room = needs_host(job.batch) ? 1 : most_in_flight;
    retired_changed_.wait(lock, [&] { return issued_ - retired_ < room; });
    const bool is_next = issued_ == retired_;
    lock.unlock();
    issue(job, is_next);
    const bool is_alone = room == 1 || job.result.status != pipe::Status::Ok;
    lock.lock();
    ++issued_;
    retirer_.wake.notify_one();
    if (is_alone) retired_changed_.wait(lock, [&] { return retired_ == issued_; });
  }
}

void Scheduler::issue(Job& job, bool is_next) {
  pipe::BatchObserver* observer = job.batch.observer.get();
  if (observer != nullptr && !(is_next ? observer->starting() : observer->preparing())) {
    job.result.status = pipe::Status::DependencyFailed;
    return;
  }
  attempt(job.result, [&] {
    const bool on_host = needs_host(job.batch);
    job.result.start_ns = util::now_ns();
    job.flight = std::make_unique<Flight>(gpu_, job.batch.timed && !on_host);
    for (const pipe::Command& command : job.batch.commands) run(command, *job.flight);
    job.flight->submit();
    if (!on_host) return;
    job.flight->wait();
    job.flight.reset();
    job.result.end_ns = util::now_ns();
  });
}

void Scheduler::run(const pipe::Command& command, Flight& flight) {
  if (needs_host(command)) {
    flight.submit();
    flight.wait();
  }
  if (const auto* launch = std::get_if<pipe::Launch>(&command))
    run_launch(*launch, flight);
  else if (const auto* copy = std::get_if<pipe::Copy>(&command))
    run_copy(*copy, transfers_, flight);
  else
    run_fill(std::get<pipe::Fill>(command), transfers_, flight);
}

void Scheduler::retire_jobs() {
  std::unique_lock lock(mutex_);
  while (await(retirer_, lock, [&] { return retired_ < issued_; })) {
    Job& job = jobs_.front();
    lock.unlock();
    retire(job);
    lock.lock();
    pipe::Batch done = std::move(job.batch);
    jobs_.pop_front();
    ++retired_;
    lock.unlock();
    retired_changed_.notify_all();
    done = {};  // The observer's destructor may call the driver.
    lock.lock();
  }
}

void Scheduler::retire(Job& job) {
  pipe::BatchResult& result = job.result;
  if (job.flight) {
    attempt(result, [&] {
      job.flight->wait();
      // The GPU's clock is read with some delay, so keep its times in order and in the past.
      const uint64_t now = util::now_ns();
      const auto [start_ns, end_ns] = job.flight->interval();
      result.start_ns = std::min(std::max({start_ns, result.start_ns, last_end_ns_}), now);
      result.end_ns = std::min(result.start_ns + (end_ns - start_ns), now);
    });
    job.flight.reset();
  }
  last_end_ns_ = std::max(last_end_ns_, result.end_ns);
  job.batch.commands.clear();
  if (job.batch.observer) job.batch.observer->finished(result);
}

}  // namespace indium::common
