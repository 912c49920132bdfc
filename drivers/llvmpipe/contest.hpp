// Finds out by trial which of two variants of a kernel is faster.
#pragma once

#include <atomic>

namespace indium::llvmpipe {

// Successive launches take the variants in pairs, since near launches tend to have like work. The
// variants give the same results, so launches that race here cost nothing but accuracy.
class Contest {
 public:
  bool wants_challenger() const {
    const int turn = turn_.load(std::memory_order_relaxed);
    if (turn >= last_turn) return lead_.load(std::memory_order_relaxed) > 0;
    return turn % 4 == 1 || turn % 4 == 2;
  }

  void record(bool was_challenger, float ns_per_item);

 private:
  static constexpr int last_turn = 30;

  std::atomic<int> turn_ = 0;
  std::atomic<int> lead_ = 0;  // Pairs that the challenger has won, less those that it has lost.
  std::atomic<float> first_of_pair_ = 0;
};

}  // namespace indium::llvmpipe
