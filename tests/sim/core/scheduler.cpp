#include "tests/sim/core/scheduler.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <utility>

#include "tests/sim/core/clock.hpp"
#include "tests/sim/core/report.hpp"
#include "util/thread.hpp"

namespace indium::sim {
namespace {

struct Pending {
  Job job;
  Fence fence;
  uint64_t due;
  bool hangs;
};

struct Scheduler {
  std::mutex lock;
  std::condition_variable_any changed;
  std::list<Pending> pending;
  std::list<const std::function<bool()>*> waiters;
  uint64_t submitted = 0;
  bool has_thread = false;
};

// Never destroyed, since its thread outlives main().
Scheduler*& scheduler() {
  static Scheduler* instance = [] {
    // A forked child has neither the thread nor its parent's jobs.
    pthread_atfork([] { kernel_lock().lock(); }, [] { kernel_lock().unlock(); },
                   [] { scheduler() = new Scheduler; });
    return new Scheduler;
  }();
  return instance;
}

void sleep_until(uint64_t deadline) {
  Scheduler& s = *scheduler();
  if (deadline > INT64_MAX / 2)
    s.changed.wait(s.lock);
  else
    s.changed.wait_until(s.lock,
                         std::chrono::steady_clock::time_point(std::chrono::nanoseconds(deadline)));
}

std::list<Pending>::iterator newest_ready(std::list<Pending>& pending) {
  auto newest = pending.end();
  std::vector<const void*> queues;
  for (auto next = pending.begin(); next != pending.end(); ++next) {
    if (std::ranges::count(queues, next->job.queue) != 0) continue;
    queues.push_back(next->job.queue);
    if (std::ranges::all_of(next->job.waits, [](const Fence& f) { return f->signalled; }))
      newest = next;
  }
  return newest;
}

void execute(Pending& next) {
  next.fence->failed = next.hangs;
  try {
    if (!next.hangs) next.job.run();
  } catch (const Error& error) {
    report(error);
    next.fence->failed = true;
  } catch (const Hang&) {
    next.fence->failed = true;
  }
  if (next.fence->failed && next.job.reset) next.job.reset();
  next.fence->signalled = true;
}

void run_jobs() {
  Scheduler& s = *scheduler();
  const std::lock_guard held(s.lock);
  for (;;) {
    const auto next = newest_ready(s.pending);
    const bool awaited = std::ranges::any_of(s.waiters, [](auto* done) { return !(*done)(); });
    if (next == s.pending.end()) {
      sleep_until(forever);
    } else if (!awaited && now() < s.pending.front().due) {
      sleep_until(s.pending.front().due);
    } else {
      execute(*next);
      s.pending.erase(next);
      s.changed.notify_all();
    }
  }
}

}  // namespace

std::mutex& kernel_lock() { return scheduler()->lock; }

uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Fence submit(Job job) {
  static const uint64_t delay = numeric_setting("DELAY", 10) * 1'000'000;
  static const uint64_t hanging = numeric_setting("HANG", 0);
  Scheduler& s = *scheduler();
  if (!s.has_thread) s.has_thread = util::start_thread("simulated-gpu", 8 << 20, run_jobs);
  if (!s.has_thread) refuse(ENOMEM, "the GPU's thread cannot start");
  static const bool traced = is_traced("submissions");
  if (traced)
    trace(util::concat("submission ", s.submitted + 1, " at ", spent_ns() / 1'000'000, " ms"));
  Fence fence = std::make_shared<FenceState>();
  s.pending.push_back({std::move(job), fence, now() + delay, ++s.submitted == hanging});
  s.changed.notify_all();
  return fence;
}

Fence after_all(std::vector<Fence> fences) {
  Fence joint = std::make_shared<FenceState>();
  scheduler()->pending.push_back({{joint.get(), std::move(fences), [] {}}, joint, now(), false});
  return joint;
}

bool wait_until(const std::function<bool()>& done, uint64_t deadline) {
  if (done() || now() >= deadline) return done();
  Scheduler& s = *scheduler();
  const auto waiter = s.waiters.insert(s.waiters.end(), &done);
  s.changed.notify_all();
  while (!done() && now() < deadline) sleep_until(deadline);
  s.waiters.erase(waiter);
  return done();
}

void wake_waiters() { scheduler()->changed.notify_all(); }

}  // namespace indium::sim
