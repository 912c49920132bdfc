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

common::Interval Clock::interval(cuda::Event start, Owned<cuda::Event>& end) {
  const uint64_t end_ns = std::min(anchor_ns_ + distance_ns(anchor_.get(), end.get()), now_ns());
  const common::Interval interval{end_ns - distance_ns(start, end.get()), end_ns};
  if (end_ns >= anchor_ns_ + anchor_lifetime_ns) {
    std::swap(anchor_, end);
    anchor_ns_ = end_ns;
  }
  return interval;
}

}  // namespace indium::nvidia
