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

// Whenever the lock is released, a thread is on its way to all the work that a free seat could do.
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

Stream* Stream::blocker() const {
  if (queue_.empty() || completed_.load(relaxed) + queue_.size() < submitted_) return nullptr;
  for (const auto& [fence, value] : queue_.front().waits)
    if (fence->value() < value) return static_cast<Stream*>(fence.get());
  return nullptr;
}

Pool::Pool() : seats_(machine().threads) {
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
  if (!start_worker(seats_[stream.seats_.first]))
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
  if (Seat* seat = stack > 0 ? borrow_idle_seat(stream.seats_) : nullptr) {
    assist(lock, *seat, stack, stream, value);
    seat->lent.store(false, relaxed);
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

bool Pool::can_help(const Stream& stream, const Seat& seat, uint64_t stack) const {
  return stream.seats_.contains(&seat - seats_.data()) && stream.runner_.stack_needed() <= stack;
}

Hand Pool::hand_of(Seat& seat, const Stream& stream, uint64_t stack) const {
  return {static_cast<uint32_t>(&seat - seats_.data()) - stream.seats_.first, seat.scratch, stack};
}

// Does one piece of work in a seat, for the stream `only` unless that is null. False if none fits.
bool Pool::serve(Lock& lock, Seat& seat, uint64_t stack, const Stream* only) {
  const auto fits = [&](const std::shared_ptr<Stream>& stream) {
    return (only == nullptr || stream.get() == only) &&
           stream->seats_.contains(&seat - seats_.data());
  };
  const auto shared = std::ranges::find_if(shared_, [&](const auto& stream) {
    return fits(stream) && stream->helpers_ < stream->runner_.helpers_wanted() &&
           can_help(*stream, seat, stack);
  });
  const bool helping = shared != shared_.end();
  if (helping) {
    seat.serving = *shared;
  } else {
    const auto ready = std::ranges::find_if(ready_, fits);
    if (ready == ready_.end()) return false;
    const bool was_oldest = ready == ready_.begin();
    seat.serving = std::move(*ready);
    ready_.erase(ready);
    if (was_oldest) publish_oldest_ready();
  }

  if (!seat.lent.load(relaxed)) seat.state.store(Busy, relaxed);
  const Hand hand = hand_of(seat, *seat.serving, stack);
  if (!helping || help(lock, seat, hand)) advance(lock, seat, hand);
  seat.serving.reset();
  return true;
}

// True for the last thread to leave the job.
bool Pool::help(Lock& lock, Seat& seat, const Hand& hand) {
  Stream& stream = *seat.serving;
  ++stream.helpers_;
  lock.without([&] { stream.runner_.help(hand); });
  std::erase(shared_, seat.serving);
  return --stream.helpers_ == 0;
}

void Pool::advance(Lock& lock, Seat& seat, const Hand& hand) {
  Stream& stream = *seat.serving;
  if (!stream.runner_.is_loaded()) {
    stream.runner_.load(std::move(stream.queue_.front()));
    stream.queue_.pop_front();
  }
  for (;;) {
    bool finished = false;
    lock.without([&] { finished = stream.runner_.advance(hand); });
    if (finished) return retire(lock, seat.serving);
    const bool is_only_work = shared_.empty() && ready_.empty() && !team_stream_;
    shared_.push_back(seat.serving);
    if (!is_only_work || !can_help(stream, seat, hand.stack_room)) return announce_job(false);
    if (!lead_team(lock, seat, hand)) return;
  }
}

void Pool::announce_job(bool has_team) {
  const uint64_t jobs = announcement_.load(relaxed) / 2 + 1;
  announcement_.store(2 * jobs + (has_team ? 1 : 0), std::memory_order_release);
}

// True if this thread is the last to leave the job.
bool Pool::lead_team(Lock& lock, Seat& seat, const Hand& hand) {
  team_stream_ = seat.serving;
  ++team_stream_->helpers_;
  team_.form();
  announce_job(true);
  lock.without([&] {
    seat.serving->runner_.help(hand);
    const uint64_t deadline = now_ns() + linger_ns;
    while (team_.size() > 1 && now_ns() < deadline) relax();
  });
  std::erase(shared_, seat.serving);
  return team_.leave() && close_team();
}

// Without the lock. A worker that the job had a share for puts off the `deadline` of its watch.
Pool::News Pool::work_in_team(Seat& seat, uint64_t stack, uint64_t announcement,
                              uint64_t& deadline) {
  // Another thread may just have counted on this seat. It writes its claim and then reads the
  // state, so one of the two sees the other.
  seat.state = Busy;
  if (seat.lent || oldest_ready_ != 0 || announcement_ != announcement) return News::Work;
  if (team_.join()) {
    Stream& stream = *team_stream_;
    // A slow thread may have joined a later team than the one that it heard of.
    const bool is_expected = announcement_ == announcement;
    if (is_expected && can_help(stream, seat, stack)) {
      const Hand hand = hand_of(seat, stream, stack);
      stream.runner_.help(hand);
      if (hand.number < stream.runner_.helpers_wanted()) deadline = now_ns() + spin_ns;
    }
    if (team_.leave()) return News::LastOfTeam;
  }
  seat.state.store(Watching, std::memory_order_release);
  return News::None;
}

// For the thread that has dissolved the team. True if no other helper is left either.
bool Pool::close_team() { return --std::exchange(team_stream_, nullptr)->helpers_ == 0; }

void Pool::take_over_from_team(Lock& lock, Seat& seat, uint64_t stack) {
  seat.serving = team_stream_;
  if (close_team()) {
    if (seat.serving->seats_.contains(&seat - seats_.data()))
      advance(lock, seat, hand_of(seat, *seat.serving, stack));
    else
      make_ready(seat.serving);
  }
  seat.serving.reset();
}

// Spins until there may be work, or until `stop()` or the deadline. `on_job` gets each new
// announcement, and may put the deadline off.
template <typename Stop, typename OnJob>
Pool::News Pool::watch(Lock& lock, const uint64_t& deadline, const Stop& stop,
                       const OnJob& on_job) {
  uint64_t heard = announcement_.load(relaxed);
  News news = News::None;
  lock.without([&] {
    uint64_t oldest = 0;
    uint64_t now = now_ns();
    uint64_t next_look = now;
    uint64_t next_yield = seats_.size() > 1 ? now + yield_ns : now;
    for (; now < deadline && !stop(); now = now_ns()) {
      relax();
      if (const uint64_t latest = announcement_.load(std::memory_order_acquire); latest != heard) {
        news = on_job(heard = latest);
        if (news != News::None) return;
        next_yield = now_ns() + yield_ns;
      }
      if (now >= next_look) {
        const uint64_t before = std::exchange(oldest, oldest_ready_.load(relaxed));
        if (oldest != 0 && oldest == before) return void(news = News::Work);
        next_look = now + grace_ns;
      }
      if (now >= next_yield) {
        sched_yield();
        next_yield = now + yield_ns;
      }
    }
  });
  return news;
}

void Pool::work(Seat& seat) {
  const uint64_t stack = stack_for_jobs();
  // When all is done, one core is left to the application.
  const bool gives_way = seats_.size() > 1 && &seat == &seats_.back();
  const auto unwanted = [&] {
    return seat.lent.load(relaxed) || (gives_way && scheduled_streams_.load(relaxed) == 0);
  };
  const auto serve_all = [&](Lock& lock) {
    bool served = false;
    while (!seat.lent.load(relaxed) && serve(lock, seat, stack, nullptr)) served = true;
    seat.state.store(Watching, relaxed);
    return served;
  };
  uint64_t deadline = 0;
  const auto on_job = [&](uint64_t announcement) {
    return announcement % 2 == 0 ? News::Work : work_in_team(seat, stack, announcement, deadline);
  };

  Lock lock(*this);
  for (;;) {
    deadline = now_ns() + spin_ns;
    // The last look for work comes under the same hold of the lock as the decision to sleep.
    for (News news = News::Work;; news = watch(lock, deadline, unwanted, on_job)) {
      if (news == News::LastOfTeam) take_over_from_team(lock, seat, stack);
      if (serve_all(lock) || news == News::LastOfTeam)
        deadline = now_ns() + spin_ns;
      else if (news == News::None)
        break;
    }
    seat.state.store(Asleep, relaxed);
    lock.without([&] {
      sleep_while_equal(seat.state, Asleep);
      follow_process_affinity();
    });
  }
}

// A waiter does only what brings its own fence nearer, lest it be stuck in another's long kernel.
void Pool::assist(Lock& lock, Seat& seat, uint64_t stack, Stream& stream, uint64_t value) {
  // The arithmetic around a kernel must not trap or leave flags in the application either.
  const util::QuickFloatMode mode;
  const auto reached = [&] { return stream.value() >= value; };
  uint64_t deadline = 0;
  while (!reached()) {
    const Stream* needed = &stream;
    while (const Stream* blocker = needed->blocker()) needed = blocker;
    if (serve(lock, seat, stack, needed)) {
      deadline = 0;
      continue;
    }
    if (deadline == 0) deadline = now_ns() + spin_ns;
    if (watch(lock, deadline, reached, [](uint64_t) { return News::Work; }) == News::None) return;
  }
}

// Workers are called from the first seat up, so waiters take seats from the last down.
Pool::Seat* Pool::borrow_idle_seat(SeatRange range) {
  for (const WorkerState state : {Asleep, Watching}) {
    for (uint32_t index = range.count; index-- > 0;) {
      Seat& seat = seats_[range.first + index];
      if (seat.lent.load(relaxed) || seat.state.load(relaxed) != state) continue;
      seat.lent = true;
      if (seat.state != Busy) return &seat;
      seat.lent = false;  // Its worker has just joined the team.
    }
  }
  return nullptr;
}

bool Pool::start_worker(Seat& seat) {
  if (seat.has_worker) return true;
  seat.has_worker = start_thread("indium-worker", [this, &seat] { work(seat); });
  if (seat.has_worker) seat.state.store(Watching, relaxed);
  return seat.has_worker;
}

void Pool::call_workers(Lock& lock) {
  // A worker that is about to join the team either sees the new work, or is seen to be busy.
  if (team_stream_) std::atomic_thread_fence(std::memory_order_seq_cst);
  for (const auto& stream : shared_)
    call_workers(lock, stream->seats_, stream->runner_.helpers_wanted() - stream->helpers_);
  // One worker will do for any number of batches, since it calls the next when it takes one.
  SeatRange covered;
  for (const auto& stream : ready_)
    if (std::exchange(covered, stream->seats_) != stream->seats_) call_workers(lock, covered, 1);
}

// Wakes two at most. Each of them wakes two more, which is quicker than one thread waking all.
void Pool::call_workers(Lock& lock, SeatRange range, uint32_t wanted) {
  const auto is_free = [](const Seat& seat, WorkerState state) {
    return seat.state.load(relaxed) == state && !seat.lent.load(relaxed);
  };
  for (const Seat& seat : seats(range)) {
    if (wanted == 0) return;
    if (is_free(seat, Watching)) --wanted;
  }
  wanted = std::min(wanted, 2U);
  for (Seat& seat : seats(range)) {
    if (wanted == 0) return;
    if (!is_free(seat, Asleep)) continue;
    if (seat.has_worker) {
      seat.state.store(Watching, relaxed);
      lock.wake_later(seat.state);
    } else {
      start_worker(seat);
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
  for (Seat& seat : seats_) {
    // The old one may be half replaced.
    if (seat.serving || seat.state.load(relaxed) == Busy) new (&seat.scratch) Scratch;
    interrupt(seat.serving);
    seat.state.store(Asleep, relaxed);
    seat.lent.store(false, relaxed);
    seat.has_worker = false;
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
