#pragma once

#include "drivers/nvidia/gpu.hpp"

namespace indium::nvidia {

// CUDA tells only how far apart two events are. This puts a stream's events on the host's clock, by
// way of an anchor: one event whose time is known. The GPU must be current.
class Clock {
 public:
  // Renews an old anchor. Call it on an idle stream.
  void calibrate(cuda::Stream stream);
  // Of an event that has passed. Times never fall, and never lie in the future.
  uint64_t time_of(cuda::Event event);
  // In a stream that is never idle, makes the event last given to time_of the anchor, if it is
  // time.
  void follow(Owned<cuda::Event>& event);
  bool is_set() const { return anchor_ != nullptr; }

 private:
  Owned<cuda::Event> anchor_;
  uint64_t anchor_ns_ = 0;
  uint64_t calibrated_ns_ = 0;
  uint64_t latest_ns_ = 0;
};

}  // namespace indium::nvidia
