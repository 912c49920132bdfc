// A forked child has only the thread that forked. What the others were changing stays half changed,
// so the child must be refused it, and must not wait for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace indium::core {

// Lets an object look itself over on its first use after a fork. Locking every object before the
// fork could deadlock with the drivers' own fork handlers, whose order is not ours to choose.
class ForkWatch {
 public:
  // Called once, before any object is shared between threads.
  static void start_counting();

  template <typename Recover>
  void check(const Recover& recover) {
    if (seen_.load(std::memory_order_acquire) == forks_) return;
    const std::lock_guard lock(recovering_);
    if (seen_.load(std::memory_order_relaxed) != forks_) recover();
    seen_.store(forks_, std::memory_order_release);
  }

 private:
  static inline uint32_t forks_ = 0;  // Changes only while the process has one thread.
  static inline std::mutex recovering_;

  std::atomic<uint32_t> seen_ = forks_;
};

class Mutex {
 public:
  // Throws if it is lost.
  void lock();
  void unlock() { mutex_.unlock(); }
  // Whether another thread held it when this process was forked.
  bool is_lost();

 private:
  std::mutex mutex_;
  ForkWatch watch_;
  bool is_lost_ = false;
};

}  // namespace indium::core
