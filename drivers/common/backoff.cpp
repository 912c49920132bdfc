#include "drivers/common/backoff.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace indium::common {

uint64_t Backoff::sleep_ns() const {
  constexpr uint64_t share = 128;
  constexpr uint64_t longest = 2'000'000;
  const uint64_t waited = waited_ns();
  return waited < spin_ns_ ? 0 : std::clamp<uint64_t>(waited / share, 1, longest);
}

void Backoff::pause() const {
  constexpr uint64_t selfish_ns = 20'000;
  if (const uint64_t sleep = sleep_ns())
    std::this_thread::sleep_for(std::chrono::nanoseconds(sleep));
  else if (waited_ns() > selfish_ns)
    std::this_thread::yield();
}

}  // namespace indium::common
