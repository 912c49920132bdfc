#include "drivers/llvmpipe/contest.hpp"

#include <cstdlib>

namespace indium::llvmpipe {

void Contest::record(bool was_challenger, float ns_per_item) {
  constexpr float winning_ratio = 0.97;
  constexpr float crushing_ratio = 1.5;  // Counts twice.
  constexpr int decisive_lead = 4;
  if (turn_ >= last_turn || was_challenger != wants_challenger()) return;
  if (turn_++ % 2 == 0) {
    first_of_pair_ = ns_per_item;
    return;
  }
  const float ratio = was_challenger ? ns_per_item / first_of_pair_ : first_of_pair_ / ns_per_item;
  const int points = ratio > crushing_ratio || ratio < 1 / crushing_ratio ? 2 : 1;
  if (std::abs(lead_ += ratio < winning_ratio ? points : -points) >= decisive_lead)
    turn_ = last_turn;
}

}  // namespace indium::llvmpipe
