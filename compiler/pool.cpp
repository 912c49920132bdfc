#include "compiler/pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>

#include "compiler/connection.hpp"

namespace indium::compiler {
namespace {

// With two, a foreground request never waits for a background one.
constexpr int min_compilers = 2;
constexpr int max_compilers = 8;

int compiler_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return max_compilers;
  return std::clamp(CPU_COUNT(&allowed), min_compilers, max_compilers);
}

class Pool {
 public:
  // Never destroyed, since requests may come from the application's static destructors.
  static Pool& instance() {
    static Pool* const pool = [] {
      auto* created = new Pool;
      pthread_atfork(nullptr, nullptr, [] { instance().reset_in_child(); });
      return created;
    }();
    return *pool;
  }

  Reply ask(util::ByteView request, bool in_background) {
    Slot& slot = take(in_background);
    try {
      Reply reply = slot.connection.ask(request);
      give_back(slot, in_background);
      return reply;
    } catch (...) {
      slot.connection.close();  // It may be in the middle of a frame.
      give_back(slot, in_background);
      throw;
    }
  }

 private:
  struct Slot {
    Connection connection;
    bool busy = false;
  };

  // The first, so that a compiler that is running gets the work.
  Slot* free_slot() {
    const std::span usable(slots_, size_);
    const auto found = std::ranges::find(usable, false, &Slot::busy);
    return found != usable.end() ? &*found : nullptr;
  }

  Slot& take(bool in_background) {
    std::unique_lock lock(mutex_);
    if (in_background) {
      freed_.wait(lock, [&] { return free_slot() && !background_busy_ && waiting_ == 0; });
      background_busy_ = true;
    } else {
      ++waiting_;
      freed_.wait(lock, [&] { return free_slot() != nullptr; });
      if (--waiting_ == 0) freed_.notify_all();
    }
    Slot& slot = *free_slot();
    slot.busy = true;
    return slot;
  }

  void give_back(Slot& slot, bool in_background) {
    const std::lock_guard lock(mutex_);
    slot.busy = false;
    if (in_background) background_busy_ = false;
    freed_.notify_all();
  }

  // The compilers belong to the parent, and so do the threads that held the lock or waited.
  void reset_in_child() {
    for (Slot& slot : slots_) slot.connection.close();
    new (this) Pool;
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  Slot slots_[max_compilers];
  int size_ = compiler_count();
  int waiting_ = 0;  // Foreground requests.
  bool background_busy_ = false;
};

}  // namespace

Reply ask_compiler(const Request& request, Urgency urgency) {
  return Pool::instance().ask(util::encode(request), urgency == Urgency::Background);
}

}  // namespace indium::compiler
