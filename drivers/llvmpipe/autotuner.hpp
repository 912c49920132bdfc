// Autotuning: finds out by trial which of two variants of a kernel is faster.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

namespace indium::llvmpipe {

// One launch that both variants share, in stripes of groups, since launches differ in their work
// far more than neighbouring groups do. The next turn swaps the stripes. As soon as one variant is
// clearly faster, it gets the rest of the launch.
class Trial {
 public:
  Trial(int turn, uint64_t groups) : turn_(turn), stripe_(std::max<uint64_t>(groups / 128, 1)) {}

  // Calls run(first, count, is_alternative) on each stripe's part of these groups. That returns the
  // nanoseconds it took. Several threads may call this at once.
  template <typename Run>
  void share(uint64_t first, uint64_t count, const Run& run) {
    while (count > 0 && winner_ == Winner::Open) {
      const uint64_t length = std::min(count, stripe_ - first % stripe_);
      // The Thue-Morse sequence evens out work that grows or shrinks steadily.
      const bool is_alternative = __builtin_parityll(first / stripe_) != __builtin_parity(turn_);
      add_piece(is_alternative, length, run(first, length, is_alternative));
      first += length;
      count -= length;
    }
    if (count > 0) run(first, count, winner_ == Winner::Alternative);
  }

 private:
  friend class Autotuner;
  enum class Winner : uint8_t { Open, Primary, Alternative };

  struct Side {
    std::atomic<uint64_t> ns = 0;
    std::atomic<uint64_t> groups = 0;
    std::atomic<uint64_t> pieces = 0;
    std::atomic<uint64_t> longest_ns = 0;  // Of a piece.
  };

  void add_piece(bool is_alternative, uint64_t groups, uint64_t ns);

  const int turn_;
  const uint64_t stripe_;
  std::array<Side, 2> sides_;  // By whether it is the alternative's.
  std::atomic<Winner> winner_ = Winner::Open;
};

// Scores trials in pairs, or singly where they had a clear winner. The variants give the same
// results, so launches that race here cost nothing but accuracy.
class Autotuner {
 public:
  // What a later process needs to go on from here.
  struct State {
    int32_t turn = 0;
    int32_t lead = 0;
    uint64_t longest_ns = 0;
  };

  // The next trial's, unless tuning is over.
  std::optional<int> turn() const {
    const int next = turn_.load(std::memory_order_relaxed);
    return next < last_turn ? std::optional(next) : std::nullopt;
  }
  bool alternative_leads() const { return lead_.load(std::memory_order_relaxed) > 0; }

  // `trial` is null for a launch that was none. Returns whether the lead has changed.
  bool record(const Trial* trial, uint64_t items, uint64_t busy_ns);

  State state() const { return {turn_, lead_, longest_ns_}; }
  void resume(const State& state);

 private:
  static constexpr int last_turn = 30;

  int score_half_of_pair(const Trial& trial, float items);

  std::atomic<int> turn_ = 0;
  std::atomic<int> lead_ = 0;             // The alternative's points, less the primary variant's.
  std::atomic<uint64_t> longest_ns_ = 0;  // Of the trials.
  // Of the pair so far, by whether they are the alternative's.
  std::atomic<bool> is_pair_open_ = false;
  std::array<std::atomic<float>, 2> ns_{};
  std::array<std::atomic<float>, 2> items_{};
};

}  // namespace indium::llvmpipe
