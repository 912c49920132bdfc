#include "drivers/llvmpipe/pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <utility>

#include "drivers/llvmpipe/machine.hpp"
#include "util/float_mode.hpp"

namespace indium::llvmpipe {
namespace {

// How long a thread without work spins before it sleeps.
constexpr uint64_t spin_ns = 200'000;
// How long a new batch is left for its submitter, who often waits for it at once.
constexpr uint64_t grace_ns = 1000;
// A spinning thread offers its core to others this often.
constexpr uint64_t yield_ns = 8000;
// How long a team's leader waits to leave last, since the batch is in its core's cache.
constexpr uint64_t linger_ns = 4000;
// The stack that everything but a job's own code may need: observers, the cache, math routines.
constexpr uint64_t stack_reserve = 96 << 10;

constexpr auto relaxed = std::memory_order_relaxed;

uint64_t stack_for_jobs() { return std::max(stack_room(), stack_reserve) - stack_reserve; }

}  // namespace

// Whenever the lock is released, a thread is on its way to all the work that a free slot could do.
// The system calls that wake threads come after the release.
class Pool::Lock {
 public:
  explicit Lock(Pool& pool) : pool_(pool) { acquire(); }
  ~Lock() { release(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  template <typename Action>
  void without(const Action& action) {
    release();
    action();
    acquire();
  }

  void wake_later(Futex& futex) {
    if (wake_count_ < wakes_.size())
      wakes_[wake_count_++] = &futex;
    else
      wake_sleepers(futex);
  }

  // Keeps the stream, and so its alarm, alive until the wake.
  void ring_later(std::shared_ptr<Stream> stream) {
    if (ringing_) wake_sleepers(ringing_->alarm_);
    ringing_ = std::move(stream);
  }

 private:
  // It is held far more briefly than a sleep would take.
  void acquire() {
    for (int attempt = 0; attempt < 200; ++attempt) {
      if (pool_.mutex_.try_lock()) return;
      relax();
      relax();
    }
    pool_.mutex_.lock();
  }

  void release() {
    pool_.call_workers(*this);
    pool_.mutex_.unlock();
    if (ringing_) wake_sleepers(std::exchange(ringing_, nullptr)->alarm_);
    for (Futex* futex : std::span(wakes_).first(std::exchange(wake_count_, 0)))
      wake_sleepers(*futex);
  }

  Pool& pool_;
  std::array<Futex*, 4> wakes_{};
  size_t wake_count_ = 0;
  std::shared_ptr<Stream> ringing_;
};

pipe::FencePoint Stream::submit(pipe::Batch batch) {
  return {shared_from_this(), Pool::instance().submit(*this, std::move(batch))};
}

void Stream::wait(uint64_t value) {
  if (this->value() < value) Pool::instance().wait(*this, value);
}

// It forgets the waits that are over, so a long list of them is walked once.
Stream* Stream::blocker() {
  if (queue_.empty() || completed_.load(relaxed) + queue_.size() < submitted_) return nullptr;
  for (std::vector<pipe::FencePoint>& waits = queue_.front().waits; !waits.empty();
       waits.pop_back())
    if (const auto& [fence, value] = waits.back(); fence->value() < value)
      return static_cast<Stream*>(fence.get());
  return nullptr;
}

Pool::Pool() : slots_(machine().threads) {
  pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                 [] { instance().recover_from_fork(); });
}

Pool& Pool::instance() {
  static Pool& pool = *new Pool;
  return pool;
}

uint64_t Pool::submit(Stream& stream, pipe::Batch batch) {
  const Lock lock(*this);
  // One worker is enough to finish anything, so only this one's failure to start is an error.
  if (!start_worker(slots_[stream.slots_.first]))
    throw pipe::Error(pipe::Status::OutOfResources, "cannot start a worker thread");
  if (!stream.scheduled_) {
    // Room for every stream now, so that moving one between the lists cannot fail later.
    const size_t streams = scheduled_streams_.load(relaxed) + 1;
    for (Streams* list : {&ready_, &shared_})
      if (list->capacity() < streams) list->reserve(2 * streams);
  }
  stream.queue_.push_back(std::move(batch));
  ++stream.submitted_;
  if (!std::exchange(stream.scheduled_, true)) {
    scheduled_streams_.store(scheduled_streams_.load(relaxed) + 1, relaxed);
    schedule(stream.shared_from_this());
  }
  return stream.submitted_;
}

void Pool::wait(Stream& stream, uint64_t value) {
  const uint64_t stack = stack_for_jobs();
  Lock lock(*this);
  if (Slot* slot = stack > 0 && !stream.node_ ? borrow_idle_slot(stream.slots_) : nullptr) {
    assist(lock, *slot, stack, stream, value);
    slot->lent.store(false, relaxed);
  }
  while (stream.value() < value) {
    stream.wake_at_ = std::min(stream.wake_at_, value);
    const uint32_t rings = stream.alarm_.load(relaxed);
    lock.without([&] { sleep_while_equal(stream.alarm_, rings); });
  }
}

// Puts a stream where its next batch belongs.
void Pool::schedule(const std::shared_ptr<Stream>& stream) {
  if (stream->queue_.empty()) {
    stream->scheduled_ = false;
    scheduled_streams_.store(scheduled_streams_.load(relaxed) - 1, relaxed);
  } else if (Stream* blocker = stream->blocker()) {
    stream->next_dependent_ = std::exchange(blocker->first_dependent_, stream);
  } else {
    make_ready(stream);
  }
}

void Pool::make_ready(const std::shared_ptr<Stream>& stream) {
  ready_.push_back(stream);
  if (ready_.size() == 1) publish_oldest_ready();
}

void Pool::retire(Lock& lock, const std::shared_ptr<Stream>& stream) {
  const uint64_t completed = stream->completed_.load(relaxed) + 1;
  stream->completed_.store(completed, std::memory_order_release);
  if (completed >= stream->wake_at_) {
    stream->wake_at_ = UINT64_MAX;
    ++stream->alarm_;
    lock.ring_later(stream);
  }
  for (auto next = std::move(stream->first_dependent_); next;) {
    const std::shared_ptr<Stream> dependent = std::move(next);
    next = std::move(dependent->next_dependent_);
    schedule(dependent);
  }
  schedule(stream);
}

void Pool::publish_oldest_ready() {
  oldest_ready_.store(ready_.empty() ? 0 : ++ready_changes_, relaxed);
}

bool Pool::can_help(const Stream& stream, const Slot& slot, uint64_t stack) const {
  return stream.slots_.contains(&slot - slots_.data()) && stream.runner_.stack_needed() <= stack;
}

Worker Pool::worker_in(Slot& slot, const Stream& stream, uint64_t stack) const {
  if (stream.node_ != nullptr) keep_to_node(stream.node_->cpus);
  return {static_cast<uint32_t>(&slot - slots_.data()) - stream.slots_.first, slot.scratch, stack};
}

// Does one piece of work in a slot, for the stream `only` unless that is null. False if none fits.
bool Pool::serve(Lock& lock, Slot& slot, uint64_t stack, const Stream* only) {
  const auto fits = [&](const std::shared_ptr<Stream>& stream) {
    return (only == nullptr || (stream.get() == only && !only->node_)) &&
           stream->slots_.contains(&slot - slots_.data());
  };
  const auto shared = std::ranges::find_if(shared_, [&](const auto& stream) {
    return fits(stream) && stream->helpers_ < stream->runner_.helpers_wanted() &&
           can_help(*stream, slot, stack);
  });
  const bool helping = shared != shared_.end();
  if (helping) {
    slot.serving = *shared;
  } else {
    const auto ready = std::ranges::find_if(ready_, fits);
    if (ready == ready_.end()) return false;
    const bool was_oldest = ready == ready_.begin();
    slot.serving = std::move(*ready);
    ready_.erase(ready);
    if (was_oldest) publish_oldest_ready();
  }

  if (!slot.lent.load(relaxed)) slot.state.store(Busy, relaxed);
  const Worker worker = worker_in(slot, *slot.serving, stack);
  if (!helping || help(lock, slot, worker)) advance(lock, slot, worker);
  slot.serving.reset();
  return true;
}

// True for the last thread to leave the job.
bool Pool::help(Lock& lock, Slot& slot, const Worker& worker) {
  Stream& stream = *slot.serving;
  ++stream.helpers_;
  lock.without([&] { stream.runner_.help(worker); });
  std::erase(shared_, slot.serving);
  return --stream.helpers_ == 0;
}

void Pool::advance(Lock& lock, Slot& slot, const Worker& worker) {
  Stream& stream = *slot.serving;
  if (!stream.runner_.is_loaded()) {
    stream.runner_.load(std::move(stream.queue_.front()));
    stream.queue_.pop_front();
  }
  for (;;) {
    bool finished = false;
    lock.without([&] { finished = stream.runner_.advance(worker); });
    if (finished) return retire(lock, slot.serving);
    const bool is_only_work = shared_.empty() && ready_.empty() && !team_stream_;
    shared_.push_back(slot.serving);
    if (!is_only_work || !can_help(stream, slot, worker.stack_room)) return announce_job(false);
    if (!lead_team(lock, slot, worker)) return;
  }
}

void Pool::announce_job(bool has_team) {
  const uint64_t jobs = announcement_.load(relaxed) / 2 + 1;
  announcement_.store(2 * jobs + (has_team ? 1 : 0), std::memory_order_release);
}

// True if this thread is the last to leave the job.
bool Pool::lead_team(Lock& lock, Slot& slot, const Worker& worker) {
  team_stream_ = slot.serving;
  ++team_stream_->helpers_;
  team_.form();
  announce_job(true);
  lock.without([&] {
    slot.serving->runner_.help(worker);
    const uint64_t deadline = now_ns() + linger_ns;
    while (team_.size() > 1 && now_ns() < deadline) relax();
  });
  std::erase(shared_, slot.serving);
  return team_.leave() && close_team();
}

// Without the lock. A worker that the job had a share for puts off the `deadline` of its spinning.
Pool::Found Pool::work_in_team(Slot& slot, uint64_t stack, uint64_t announcement,
                               uint64_t& deadline) {
  // Another thread may just have counted on this slot. It writes its claim and then reads the
  // state, so one of the two sees the other.
  slot.state = Busy;
  if (slot.lent || oldest_ready_ != 0 || announcement_ != announcement) return Found::Work;
  if (team_.join()) {
    Stream& stream = *team_stream_;
    // A slow thread may have joined a later team than the one that it heard of.
    const bool is_expected = announcement_ == announcement;
    if (is_expected && can_help(stream, slot, stack)) {
      const Worker worker = worker_in(slot, stream, stack);
      stream.runner_.help(worker);
      if (worker.number < stream.runner_.helpers_wanted()) deadline = now_ns() + spin_ns;
    }
    if (team_.leave()) return Found::LastOfTeam;
  }
  slot.state.store(Spinning, std::memory_order_release);
  return Found::None;
}

// For the thread that has dissolved the team. True if no other helper is left either.
bool Pool::close_team() { return --std::exchange(team_stream_, nullptr)->helpers_ == 0; }

void Pool::take_over_from_team(Lock& lock, Slot& slot, uint64_t stack) {
  slot.serving = team_stream_;
  if (close_team()) {
    if (slot.serving->slots_.contains(&slot - slots_.data()))
      advance(lock, slot, worker_in(slot, *slot.serving, stack));
    else
      make_ready(slot.serving);
  }
  slot.serving.reset();
}

// Spins until there may be work, or until `stop()` or the deadline. `on_job` gets each new
// announcement, and may put the deadline off.
template <typename Stop, typename OnJob>
Pool::Found Pool::spin(Lock& lock, const uint64_t& deadline, const Stop& stop,
                       const OnJob& on_job) {
  uint64_t heard = announcement_.load(relaxed);
  Found found = Found::None;
  lock.without([&] {
    uint64_t oldest = 0;
    uint64_t now = now_ns();
    uint64_t next_look = now;
    uint64_t next_yield = slots_.size() > 1 ? now + yield_ns : now;
    for (; now < deadline && !stop(); now = now_ns()) {
      relax();
      if (const uint64_t latest = announcement_.load(std::memory_order_acquire); latest != heard) {
        found = on_job(heard = latest);
        if (found != Found::None) return;
        next_yield = now_ns() + yield_ns;
      }
      if (now >= next_look) {
        const uint64_t before = std::exchange(oldest, oldest_ready_.load(relaxed));
        if (oldest != 0 && oldest == before) return void(found = Found::Work);
        next_look = now + grace_ns;
      }
      if (now >= next_yield) {
        sched_yield();
        next_yield = now + yield_ns;
      }
    }
  });
  return found;
}

void Pool::work(Slot& slot) {
  const uint64_t stack = stack_for_jobs();
  // When all is done, one core is left to the application.
  const bool gives_way = slots_.size() > 1 && &slot == &slots_.back();
  const auto unwanted = [&] {
    return slot.lent.load(relaxed) || (gives_way && scheduled_streams_.load(relaxed) == 0);
  };
  const auto serve_all = [&](Lock& lock) {
    bool served = false;
    while (!slot.lent.load(relaxed) && serve(lock, slot, stack, nullptr)) served = true;
    slot.state.store(Spinning, relaxed);
    return served;
  };
  uint64_t deadline = 0;
  const auto on_job = [&](uint64_t announcement) {
    return announcement % 2 == 0 ? Found::Work : work_in_team(slot, stack, announcement, deadline);
  };

  Lock lock(*this);
  for (;;) {
    deadline = now_ns() + spin_ns;
    // The last look for work comes under the same hold of the lock as the decision to sleep.
    for (Found found = Found::Work;; found = spin(lock, deadline, unwanted, on_job)) {
      if (found == Found::LastOfTeam) take_over_from_team(lock, slot, stack);
      if (serve_all(lock) || found == Found::LastOfTeam)
        deadline = now_ns() + spin_ns;
      else if (found == Found::None)
        break;
    }
    slot.state.store(Asleep, relaxed);
    lock.without([&] {
      sleep_while_equal(slot.state, Asleep);
      follow_process_affinity();
    });
  }
}

// A waiter does only what brings its own fence nearer, lest it be stuck in another's long kernel.
void Pool::assist(Lock& lock, Slot& slot, uint64_t stack, Stream& stream, uint64_t value) {
  // The arithmetic around a kernel must not trap or leave flags in the application either.
  const util::QuickFloatMode mode;
  const auto reached = [&] { return stream.value() >= value; };
  uint64_t deadline = 0;
  while (!reached()) {
    Stream* needed = &stream;
    while (Stream* blocker = needed->blocker()) needed = blocker;
    if (serve(lock, slot, stack, needed)) {
      deadline = 0;
      continue;
    }
    if (deadline == 0) deadline = now_ns() + spin_ns;
    if (spin(lock, deadline, reached, [](uint64_t) { return Found::Work; }) == Found::None) return;
  }
}

// Workers are called from the first slot up, so waiters take slots from the last down.
Pool::Slot* Pool::borrow_idle_slot(SlotRange range) {
  for (const WorkerState state : {Asleep, Spinning}) {
    for (uint32_t index = range.count; index-- > 0;) {
      Slot& slot = slots_[range.first + index];
      if (slot.lent.load(relaxed) || slot.state.load(relaxed) != state) continue;
      slot.lent = true;
      if (slot.state != Busy) return &slot;
      slot.lent = false;  // Its worker has just joined the team.
    }
  }
  return nullptr;
}

bool Pool::start_worker(Slot& slot) {
  if (slot.has_worker) return true;
  slot.has_worker = start_thread("indium-worker", [this, &slot] { work(slot); });
  if (slot.has_worker) slot.state.store(Spinning, relaxed);
  return slot.has_worker;
}

void Pool::call_workers(Lock& lock) {
  // A worker that is about to join the team either sees the new work, or is seen to be busy.
  if (team_stream_) std::atomic_thread_fence(std::memory_order_seq_cst);
  for (const auto& stream : shared_)
    call_workers(lock, stream->slots_, stream->runner_.helpers_wanted() - stream->helpers_);
  // One worker will do for any number of batches, since it calls the next when it takes one.
  SlotRange covered;
  for (const auto& stream : ready_)
    if (std::exchange(covered, stream->slots_) != stream->slots_) call_workers(lock, covered, 1);
}

// Wakes two at most. Each of them wakes two more, which is quicker than one thread waking all.
void Pool::call_workers(Lock& lock, SlotRange range, uint32_t wanted) {
  const auto is_free = [](const Slot& slot, WorkerState state) {
    return slot.state.load(relaxed) == state && !slot.lent.load(relaxed);
  };
  for (const Slot& slot : slots(range)) {
    if (wanted == 0) return;
    if (is_free(slot, Spinning)) --wanted;
  }
  wanted = std::min(wanted, 2U);
  for (Slot& slot : slots(range)) {
    if (wanted == 0) return;
    if (!is_free(slot, Asleep)) continue;
    if (slot.has_worker) {
      slot.state.store(Spinning, relaxed);
      lock.wake_later(slot.state);
    } else {
      start_worker(slot);
    }
    --wanted;
  }
}

// The child has none of the other threads. What they were running fails; the rest runs as usual.
void Pool::recover_from_fork() {
  Streams& interrupted = shared_;
  const auto interrupt = [&](std::shared_ptr<Stream>& stream) {
    if (stream && std::ranges::count(interrupted, stream) == 0) interrupted.push_back(stream);
    stream.reset();
  };
  interrupt(team_stream_);
  team_.dissolve();
  for (Slot& slot : slots_) {
    // The old one may be half replaced.
    if (slot.serving || slot.state.load(relaxed) == Busy) new (&slot.scratch) Scratch;
    interrupt(slot.serving);
    slot.state.store(Asleep, relaxed);
    slot.lent.store(false, relaxed);
    slot.has_worker = false;
  }
  for (const auto& stream : interrupted) {
    stream->helpers_ = 0;
    stream->runner_.abandon();
    ready_.push_back(stream);
  }
  interrupted.clear();
  publish_oldest_ready();
  mutex_.unlock();
}

}  // namespace indium::llvmpipe
