#include "frontend/core/prefetcher.hpp"

#include <algorithm>

namespace indium::core {
namespace {

// So many kernels of the process may be expected only because they were created.
std::atomic<int> credit = 4;
// And so many more for each one that is needed.
constexpr int guesses_per_use = 2;
constexpr size_t horizon = 64;  // Kernels after it that are looked at.

}  // namespace

Prefetcher::~Prefetcher() {
  for (const std::atomic<State>& state : states_)
    if (state == State::OnCredit) ++credit;
}

void Prefetcher::created(size_t kernel) {
  if (!advance(kernel, State::Unknown, State::Created)) return;
  if (credit-- > 0 && advance(kernel, State::Created, State::OnCredit)) return expect_(kernel);
  ++credit;
}

// Programs tend to use their kernels in the order of the source.
void Prefetcher::needed(size_t kernel) {
  if (states_[kernel].exchange(State::Done) == State::OnCredit) ++credit;
  int guesses = guesses_per_use;
  for (size_t step = 1; step < std::min(states_.size(), horizon) && guesses != 0; ++step) {
    const size_t next = (kernel + step) % states_.size();
    if (!advance(next, State::Created, State::Done)) continue;
    expect_(next);
    --guesses;
  }
}

}  // namespace indium::core
