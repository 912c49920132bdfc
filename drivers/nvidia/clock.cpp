#include "drivers/nvidia/clock.hpp"

#include <algorithm>

namespace indium::nvidia {
namespace {

// The two clocks drift apart by some microseconds a second, and distances have only 24 bits.
constexpr uint64_t anchor_lifetime_ns = 50'000'000;

}  // namespace

// The host sees an event pass about a microsecond late, so all times are late by as much.
void Clock::calibrate(cuda::Stream stream) {
  if (anchor_ && now_ns() - calibrated_ns_ < anchor_lifetime_ns) return;
  if (!anchor_) anchor_ = create_event(true);
  cuda::check(cuda::api().record_event(anchor_.get(), stream), "record an event");
  for (const Patience patience; !has_passed(anchor_.get());)
    if (patience.sleep_ns() != 0) patience.pause();
  calibrated_ns_ = anchor_ns_ = now_ns();
}

uint64_t Clock::time_of(cuda::Event event) {
  float milliseconds = 0;
  cuda::check(cuda::api().elapsed_ms(&milliseconds, anchor_.get(), event), "read the GPU's clock");
  const uint64_t time = anchor_ns_ + static_cast<int64_t>(1e6 * milliseconds);
  return latest_ns_ = std::max(latest_ns_, std::min(time, now_ns()));
}

void Clock::follow(Owned<cuda::Event>& event) {
  if (latest_ns_ < anchor_ns_ + anchor_lifetime_ns) return;
  std::swap(anchor_, event);
  anchor_ns_ = latest_ns_;
}

}  // namespace indium::nvidia
