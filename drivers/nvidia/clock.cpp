#include "drivers/nvidia/clock.hpp"

#include <algorithm>

namespace indium::nvidia {
namespace {

// The two clocks drift apart by some microseconds a second, and distances have only 24 bits.
constexpr uint64_t anchor_lifetime_ns = 50'000'000;
constexpr unsigned probes = 6;

// Records an event, and tells when the host saw it pass.
uint64_t sight(cuda::Event event, cuda::Stream stream) {
  cuda::check(cuda::api().record_event(event, stream), "record an event");
  wait_for(event);
  return now_ns();
}

int64_t distance_ns(cuda::Event from, cuda::Event to) {
  float milliseconds = 0;
  cuda::check(cuda::api().elapsed_ms(&milliseconds, from, to), "read the GPU's clock");
  return static_cast<int64_t>(1e6 * milliseconds);
}

}  // namespace

// The host sees each event pass a little late. The promptest sighting sets the clock, so times are
// never early.
void Clock::calibrate(cuda::Stream stream) {
  if (anchor_ && now_ns() - calibrated_ns_ < anchor_lifetime_ns) return;
  if (!anchor_) anchor_ = create_event(true);
  anchor_ns_ = sight(anchor_.get(), stream);
  const Owned<cuda::Event> probe = create_event(true);
  for (unsigned round = 0; round < probes; ++round) {
    calibrated_ns_ = sight(probe.get(), stream);
    anchor_ns_ = std::min(anchor_ns_, calibrated_ns_ - distance_ns(anchor_.get(), probe.get()));
  }
}

uint64_t Clock::time_of(cuda::Event event) {
  const uint64_t time = anchor_ns_ + distance_ns(anchor_.get(), event);
  return latest_ns_ = std::max(latest_ns_, std::min(time, now_ns()));
}

void Clock::follow(Owned<cuda::Event>& event) {
  if (latest_ns_ < anchor_ns_ + anchor_lifetime_ns) return;
  std::swap(anchor_, event);
  anchor_ns_ = latest_ns_;
}

}  // namespace indium::nvidia
