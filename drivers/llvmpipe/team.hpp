// Counts the threads that work on one job, without a lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace indium::llvmpipe {

// Threads join and leave as they like until the last one has left. Then none can join before the
// team is formed again. Each step is one atomic addition, so threads never retry.
class alignas(64) Team {
 public:
  // Only while it is dissolved. The caller is its one member.
  void form() {
    const uint64_t round = state_.load(std::memory_order_relaxed) / one_round + 1;
    state_.store(round * one_round + 1, std::memory_order_release);
  }

  // A failed attempt stays in the count, which form() resets.
  bool join() { return (state_.fetch_add(1) & dissolved) == 0; }

  // True for the member that dissolves the team, which then sees all that the others wrote.
  bool leave() {
    uint64_t left = state_.fetch_sub(1, std::memory_order_acq_rel) - 1;
    return left % one_round == 0 &&
           state_.compare_exchange_strong(left, left | dissolved, std::memory_order_acq_rel);
  }

  // Only a member may ask.
  uint32_t size() const { return state_.load(std::memory_order_relaxed) % one_round; }

  // For a forked child, which has none of the members.
  void dissolve() { state_.store(dissolved, std::memory_order_relaxed); }

 private:
  static constexpr uint64_t dissolved = uint64_t{1} << 31;
  // The rounds are counted so that a thread that is slow to leave cannot dissolve a later team.
  static constexpr uint64_t one_round = uint64_t{1} << 32;

  std::atomic<uint64_t> state_ = dissolved;
};

}  // namespace indium::llvmpipe
