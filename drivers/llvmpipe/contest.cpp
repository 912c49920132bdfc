#include "drivers/llvmpipe/contest.hpp"

#include <cstdlib>

namespace indium::llvmpipe {

void Contest::record(const Trial* trial, uint64_t items, uint64_t busy_ns) {
  // A program that tunes itself starts with short launches, which spend their time elsewhere.
  constexpr uint64_t rematch_ratio = 8;
  const uint64_t longest = longest_ns_.load(std::memory_order_relaxed);
  if (trial != nullptr) {
    longest_ns_ = std::max(longest, busy_ns);
    if (trial->turn_ == turn_) score(*trial, static_cast<float>(items));
  } else if (busy_ns > rematch_ratio * longest && !turn()) {
    longest_ns_ = busy_ns;
    lead_ = 0;
    turn_ = 0;
  }
}

void Contest::score(const Trial& trial, float items) {
  constexpr float winning_ratio = 0.97;
  constexpr float crushing_ratio = 1.5;  // Counts twice.
  constexpr int decisive_lead = 4;
  const bool ends_pair = turn_++ % 2 != 0;
  const float items_per_group = items / static_cast<float>(trial.groups_[0] + trial.groups_[1]);
  for (const size_t side : {0, 1}) {
    ns_[side] = (ends_pair ? ns_[side].load() : 0) + static_cast<float>(trial.ns_[side]);
    items_[side] = (ends_pair ? items_[side].load() : 0) +
                   items_per_group * static_cast<float>(trial.groups_[side]);
  }
  if (!ends_pair) return;
  const float ratio = ns_[1] * items_[0] / (ns_[0] * items_[1]);
  const int points = ratio > crushing_ratio || ratio < 1 / crushing_ratio ? 2 : 1;
  if (std::abs(lead_ += ratio < winning_ratio ? points : -points) >= decisive_lead)
    turn_ = last_turn;
}

}  // namespace indium::llvmpipe
