#include "drivers/llvmpipe/autotuner.hpp"

#include <cstdlib>

namespace indium::llvmpipe {
namespace {

constexpr float winning_ratio = 0.97;
constexpr float clear_win_ratio = 1.5;
constexpr int clear_win_points = 2;
constexpr int decisive_lead = 4;
constexpr uint64_t shortest_sample_ns = 100'000;
constexpr uint64_t ample_sample_ns = 20'000'000;
constexpr uint64_t hopeless_ratio = 4;

// By how much a variant must be faster to win a trial early: the less is known, the more.
double ratio_to_win(uint64_t pieces, uint64_t ns) {
  if (pieces < 8) return ns > ample_sample_ns ? clear_win_ratio : hopeless_ratio;
  if (ns > ample_sample_ns) return 1.1;
  return pieces < 16 ? 2 : clear_win_ratio;
}

}  // namespace

void Trial::add_piece(bool is_alternative, uint64_t groups, uint64_t ns) {
  Side& side = sides_[is_alternative];
  side.ns += ns;
  side.groups += groups;
  ++side.pieces;
  side.longest_ns = std::max(side.longest_ns.load(), ns);

  // The longest piece is left out, since its thread may have lost its core for a while.
  const auto trimmed_ns = [](const Side& each) {
    return std::max(each.ns.load(), each.longest_ns.load()) - each.longest_ns;
  };
  const auto pace = [&](const Side& each) {
    const auto pieces = static_cast<double>(each.pieces);
    return static_cast<double>(trimmed_ns(each)) * pieces /
           ((pieces - 1) * static_cast<double>(each.groups));
  };
  // A second piece as long as this would cost more than a wrong verdict on one launch.
  if (is_alternative && side.pieces == 1 && ns > ample_sample_ns && sides_[0].groups != 0 &&
      ns / groups > hopeless_ratio * (sides_[0].ns / sides_[0].groups))
    winner_ = Winner::Primary;
  const uint64_t pieces = std::min(sides_[0].pieces.load(), sides_[1].pieces.load());
  const uint64_t sample_ns = std::max(trimmed_ns(sides_[0]), trimmed_ns(sides_[1]));
  if (pieces < 3 || sample_ns < shortest_sample_ns) return;
  const double ratio = ratio_to_win(pieces, sample_ns);
  if (pace(sides_[1]) > ratio * pace(sides_[0])) winner_ = Winner::Primary;
  if (pace(sides_[0]) > ratio * pace(sides_[1])) winner_ = Winner::Alternative;
}

void Autotuner::resume(const State& state) {
  turn_ = state.turn;
  lead_ = state.lead;
  longest_ns_ = state.longest_ns;
  is_pair_open_ = false;
}

bool Autotuner::record(const Trial* trial, uint64_t items, uint64_t busy_ns) {
  // A program that tunes itself starts with short launches, which spend their time elsewhere.
  constexpr uint64_t retune_ratio = 8;
  const uint64_t longest = longest_ns_.load(std::memory_order_relaxed);
  if (trial == nullptr) {
    if (busy_ns > retune_ratio * longest && !turn()) resume({.longest_ns = busy_ns});
    return false;
  }
  longest_ns_ = std::max(longest, busy_ns);
  if (trial->turn_ != turn_ || trial->sides_[0].groups + trial->sides_[1].groups == 0) return false;
  ++turn_;
  int points = trial->winner_ == Trial::Winner::Alternative ? clear_win_points : -clear_win_points;
  if (trial->winner_ == Trial::Winner::Open)
    points = score_half_of_pair(*trial, static_cast<float>(items));
  else
    is_pair_open_ = false;
  if (std::abs(lead_ += points) >= decisive_lead) turn_ = last_turn;
  return points != 0;
}

// The alternative's points, or 0 for the first half.
int Autotuner::score_half_of_pair(const Trial& trial, float items) {
  const bool ends_pair = is_pair_open_.exchange(!is_pair_open_);
  const float items_per_group =
      items / static_cast<float>(trial.sides_[0].groups + trial.sides_[1].groups);
  for (const size_t side : {0, 1}) {
    ns_[side] = (ends_pair ? ns_[side].load() : 0) + static_cast<float>(trial.sides_[side].ns);
    items_[side] = (ends_pair ? items_[side].load() : 0) +
                   items_per_group * static_cast<float>(trial.sides_[side].groups);
  }
  if (!ends_pair) return 0;
  const float ratio = ns_[1] * items_[0] / (ns_[0] * items_[1]);
  const int points = ratio > clear_win_ratio || ratio < 1 / clear_win_ratio ? clear_win_points : 1;
  return ratio < winning_ratio ? points : -points;
}

}  // namespace indium::llvmpipe
