#include "drivers/llvmpipe/work_stealing.hpp"

#include <algorithm>

namespace indium::llvmpipe {

void WorkStealer::reset(Chunk units, uint64_t expected_ns) {
  thread_count_ = share_count_ = std::clamp<uint64_t>(units.count, 1, shares_.size());
  const uint64_t share_size = units.count / share_count_;
  uint64_t position = units.first;
  for (uint32_t index = 0; index < share_count_; ++index) {
    shares_[index].next.store(position, std::memory_order_relaxed);
    position += share_size + (index < units.count % share_count_ ? 1 : 0);
    shares_[index].end = position;
  }

  // A chunk should outlast the cost of taking it, but the guess may be far too low, and all the
  // real work may lie in a small part of the grid.
  constexpr uint64_t shortest_chunk_ns = 1000;
  const uint64_t worth_taking = units.count / (expected_ns / shortest_chunk_ns + 1);
  smallest_ = std::max<uint64_t>(std::min(worth_taking, share_size / 4), 1);
  largest_ = std::max(share_size / 32, smallest_);
  closed_.store(false, std::memory_order_relaxed);
}

void WorkStealer::reset_in_order(Chunk units) {
  thread_count_ = std::clamp<uint64_t>(units.count, 1, shares_.size());
  share_count_ = 1;
  shares_[0].next.store(units.first, std::memory_order_relaxed);
  shares_[0].end = units.first + units.count;
  smallest_ = largest_ = 1;
  closed_.store(false, std::memory_order_relaxed);
}

std::optional<Chunk> WorkStealer::take(uint32_t& share) {
  for (uint32_t tried = 0; tried < share_count_; ++tried, ++share) {
    if (closed_.load(std::memory_order_relaxed)) return std::nullopt;
    share %= share_count_;
    if (const std::optional<Chunk> chunk = take_from(shares_[share])) return chunk;
  }
  close();  // Spares the others the same search.
  return std::nullopt;
}

std::optional<Chunk> WorkStealer::take_from(Share& share) const {
  uint64_t first = share.next.load(std::memory_order_relaxed);
  while (first < share.end) {
    const uint64_t left = share.end - first;
    const uint64_t count = std::min(std::clamp(left / 4, smallest_, largest_), left);
    if (share.next.compare_exchange_weak(first, first + count, std::memory_order_relaxed))
      return Chunk{first, count};
  }
  return std::nullopt;
}

}  // namespace indium::llvmpipe
