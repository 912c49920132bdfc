// Finds out by trial which of two variants of a kernel is faster.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

namespace indium::llvmpipe {

// One launch that both variants share, in stripes of groups, since launches differ in their work
// far more than neighbouring groups do. The next turn swaps the stripes.
class Trial {
 public:
  Trial(int turn, uint64_t groups) : turn_(turn), stripe_(std::max<uint64_t>(groups / 16, 1)) {}

  // Calls run(first, count, is_challenger) on each stripe's part of these groups. That returns the
  // nanoseconds it took. Several threads may call this at once.
  template <typename Run>
  void share(uint64_t first, uint64_t count, const Run& run) {
    while (count > 0) {
      const uint64_t length = std::min(count, stripe_ - first % stripe_);
      // The Thue-Morse sequence evens out work that grows or shrinks steadily.
      const bool is_challenger = __builtin_parityll(first / stripe_) != __builtin_parity(turn_);
      ns_[is_challenger] += run(first, length, is_challenger);
      groups_[is_challenger] += length;
      first += length;
      count -= length;
    }
  }

 private:
  friend class Contest;

  const int turn_;
  const uint64_t stripe_;
  // By whether they are the challenger's.
  std::array<std::atomic<uint64_t>, 2> ns_{};
  std::array<std::atomic<uint64_t>, 2> groups_{};
};

// Scores trials in pairs. The variants give the same results, so launches that race here cost
// nothing but accuracy.
class Contest {
 public:
  // The next trial's, unless the contest is decided.
  std::optional<int> turn() const {
    const int next = turn_.load(std::memory_order_relaxed);
    return next < last_turn ? std::optional(next) : std::nullopt;
  }
  bool challenger_leads() const { return lead_.load(std::memory_order_relaxed) > 0; }

  // `trial` is null for a launch that was none.
  void record(const Trial* trial, uint64_t items, uint64_t busy_ns);

 private:
  static constexpr int last_turn = 30;

  void score(const Trial& trial, float items);

  std::atomic<int> turn_ = 0;
  std::atomic<int> lead_ = 0;  // Pairs that the challenger has won, less those that it has lost.
  std::atomic<uint64_t> longest_ns_ = 0;  // Of the trials.
  // Of the pair so far, by whether they are the challenger's.
  std::array<std::atomic<float>, 2> ns_{};
  std::array<std::atomic<float>, 2> items_{};
};

}  // namespace indium::llvmpipe
