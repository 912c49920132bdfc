#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace indium::check {

// The memory that the checks of one launch may still take. The system would grant more than it
// has, and then kill the process.
class Budget {
 public:
  explicit Budget(uint64_t bytes) : limit_(bytes) {}

  uint64_t limit() const { return limit_; }
  // Throws std::bad_alloc.
  void take(uint64_t bytes) {
    if (taken_.fetch_add(bytes, std::memory_order_relaxed) + bytes > limit_) throw std::bad_alloc();
  }
  void give_back(uint64_t bytes) { taken_.fetch_sub(bytes, std::memory_order_relaxed); }

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <typename T>
  using Zeroed = std::unique_ptr<T[], Free>;

  // Large ones take no pages until they are written.
  template <typename T>
  Zeroed<T> zeroed(uint64_t count) {
    take(count * sizeof(T));
    Zeroed<T> memory(static_cast<T*>(std::calloc(count, sizeof(T))));
    if (!memory) throw std::bad_alloc();
    return memory;
  }

 private:
  const uint64_t limit_;
  std::atomic<uint64_t> taken_ = 0;
};

}  // namespace indium::check
