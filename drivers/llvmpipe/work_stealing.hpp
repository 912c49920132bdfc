// Work stealing: divides a job's units among threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

namespace indium::llvmpipe {

struct Chunk {
  uint64_t first = 0;
  uint64_t count = 0;
};

// Each thread has a contiguous share of its own, so that it streams through memory and meets the
// same data in the next launch. When that is spent it steals from the others' shares. Chunks shrink
// towards the end of a share, so that all threads finish together.
class WorkStealer {
 public:
  explicit WorkStealer(uint32_t threads) : shares_(threads) {}

  // `expected_ns` is a guess at the time that all of the units take.
  void reset(Chunk units, uint64_t expected_ns);
  // For units that may wait for each other: all threads take them singly, from one share.
  void reset_in_order(Chunk units);
  // How many threads could have work.
  uint32_t thread_count() const { return thread_count_; }

  // `share` is the thread's own number at first, and is kept from call to call. Thread-safe.
  std::optional<Chunk> take(uint32_t& share);
  // Hands out no more. Thread-safe.
  void close() { closed_.store(true, std::memory_order_relaxed); }

 private:
  struct alignas(64) Share {
    std::atomic<uint64_t> next = 0;
    uint64_t end = 0;
  };

  std::optional<Chunk> take_from(Share& share) const;

  std::vector<Share> shares_;
  uint32_t thread_count_ = 0;
  uint32_t share_count_ = 0;
  uint64_t smallest_ = 1;
  uint64_t largest_ = 1;
  std::atomic<bool> closed_ = true;
};

}  // namespace indium::llvmpipe
