#include "compiler/pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <new>

#include "compiler/connection.hpp"

namespace indium::compiler {
namespace {

constexpr int max_compilers = 8;
constexpr int max_spare_compilers = 4;

std::atomic<int> spare_count = 0;

int core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : max_compilers;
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
    spare_count = std::min(size_ - 2, max_spare_compilers);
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

  void claim(const util::Digest& key) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return std::ranges::count(claims_, key) == 0; });
    claims_.push_back(key);
  }

  void release(const util::Digest& key) {
    const std::lock_guard lock(mutex_);
    std::erase(claims_, key);
    freed_.notify_all();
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
  // One is always left for a foreground request, beside the background's and the spare ones.
  int size_ = std::min(core_count() + 1, max_compilers);
  std::vector<util::Digest> claims_;
  int waiting_ = 0;  // Foreground requests.
  bool background_busy_ = false;
};

}  // namespace

Reply ask_compiler(const Request& request, Urgency urgency) {
  return Pool::instance().ask(util::encode(request), urgency == Urgency::Background);
}

int spare_compilers() { return spare_count; }

Claim::Claim(const util::Digest& key) : key_(key) { Pool::instance().claim(key); }

Claim::~Claim() { Pool::instance().release(key_); }

}  // namespace indium::compiler
