// The threads that run every context's batches.
#pragma once

#include <deque>
#include <mutex>
#include <span>

#include "drivers/llvmpipe/batch_runner.hpp"
#include "drivers/llvmpipe/numa.hpp"
#include "drivers/llvmpipe/team.hpp"
#include "drivers/llvmpipe/thread.hpp"
#include "pipe/screen.hpp"

namespace indium::llvmpipe {

// Some of the pool's worker slots: a device's compute units.
struct SlotRange {
  uint32_t first = 0;
  uint32_t count = 0;

  bool contains(uint32_t slot) const { return slot - first < count; }
  bool operator==(const SlotRange&) const = default;
};

// A context together with its fence. The pool's lock guards its state.
class Stream final : public pipe::Context,
                     public pipe::Fence,
                     public std::enable_shared_from_this<Stream> {
 public:
  // With a `node`, only workers that keep to that run its batches.
  explicit Stream(SlotRange slots, const NumaNode* node = nullptr)
      : slots_(slots), node_(node), runner_(slots.count) {}

  pipe::FencePoint submit(pipe::Batch batch) override;
  uint64_t value() const override { return completed_.load(std::memory_order_acquire); }
  void wait(uint64_t value) override;

 private:
  friend class Pool;

  // The stream that the next batch must still wait for, or null.
  Stream* blocker();

  const SlotRange slots_;
  const NumaNode* const node_;
  std::deque<pipe::Batch> queue_;
  uint64_t submitted_ = 0;
  bool scheduled_ = false;  // It is ready, running, or among another's dependents.
  // The streams that wait for this one, linked through themselves so that joining cannot fail.
  std::shared_ptr<Stream> first_dependent_;
  std::shared_ptr<Stream> next_dependent_;
  uint32_t helpers_ = 0;  // Threads inside the shared job. A team counts as one.
  BatchRunner runner_;

  uint64_t wake_at_ = UINT64_MAX;  // The least value for which a thread sleeps on `alarm_`.
  Futex alarm_ = 0;
  std::atomic<uint64_t> completed_ = 0;
};

// There is one worker slot for each core, and only a thread in a slot computes. Each slot has a
// worker, started when first needed. A thread that waits for a fence borrows the slot of an idle
// worker and runs the batches that it waits for, so a small launch never leaves the thread that
// made it.
//
// On many cores, passing the lock round takes longer than a short job. So when a job is the pool's
// only work, its thread leads a team, which spinning workers join and leave without the lock.
class Pool {
 public:
  // Never destroyed, so that work in flight at exit does no harm.
  static Pool& instance();

  uint64_t submit(Stream& stream, pipe::Batch batch);
  void wait(Stream& stream, uint64_t value);

 private:
  enum WorkerState : uint32_t { Asleep, Spinning, Busy };
  // What a thread has found without the lock. The last one of a team must take its stream on.
  enum class Found : uint8_t { None, Work, LastOfTeam };

  struct alignas(64) Slot {
    Futex state = Asleep;
    std::atomic<bool> lent = false;
    bool has_worker = false;
    std::shared_ptr<Stream> serving;
    Scratch scratch;
  };

  using Streams = std::vector<std::shared_ptr<Stream>>;
  class Lock;

  Pool();

  // Streams.
  void schedule(const std::shared_ptr<Stream>& stream);
  void retire(Lock& lock, const std::shared_ptr<Stream>& stream);
  void make_ready(const std::shared_ptr<Stream>& stream);
  void publish_oldest_ready();
  bool serve(Lock& lock, Slot& slot, uint64_t stack, const Stream* only);
  bool help(Lock& lock, Slot& slot, const Worker& worker);
  void advance(Lock& lock, Slot& slot, const Worker& worker);
  void announce_job(bool has_team);
  bool can_help(const Stream& stream, const Slot& slot, uint64_t stack) const;
  Worker worker_in(Slot& slot, const Stream& stream, uint64_t stack) const;

  // The team.
  bool lead_team(Lock& lock, Slot& slot, const Worker& worker);
  Found work_in_team(Slot& slot, uint64_t stack, uint64_t announcement, uint64_t& deadline);
  bool close_team();
  void take_over_from_team(Lock& lock, Slot& slot, uint64_t stack);

  // Threads.
  void work(Slot& slot);
  void assist(Lock& lock, Slot& slot, uint64_t stack, Stream& stream, uint64_t value);
  template <typename Stop, typename OnJob>
  Found spin(Lock& lock, const uint64_t& deadline, const Stop& stop, const OnJob& on_job);
  Slot* borrow_idle_slot(SlotRange range);
  bool start_worker(Slot& slot);
  void call_workers(Lock& lock);
  void call_workers(Lock& lock, SlotRange range, uint32_t wanted);
  std::span<Slot> slots(SlotRange range) { return {&slots_[range.first], range.count}; }
  void recover_from_fork();

  std::vector<Slot> slots_;
  alignas(64) std::mutex mutex_;
  Streams ready_;   // Each has a batch that nobody has started.
  Streams shared_;  // Each has a job that wants helpers.
  uint64_t ready_changes_ = 0;

  // What idle threads poll, without the lock.
  alignas(64) std::atomic<uint64_t> oldest_ready_ = 0;  // Names the head of `ready_`; 0 if none.
  std::atomic<uint64_t> scheduled_streams_ = 0;
  // Counts the shared jobs in twos, and is odd if the last one has a team.
  alignas(64) std::atomic<uint64_t> announcement_ = 0;
  std::shared_ptr<Stream> team_stream_;  // It changes only under the lock, and with no team.
  Team team_;
};

}  // namespace indium::llvmpipe
