#pragma once

#include "drivers/common/channel.hpp"
#include "drivers/nvidia/gpu.hpp"

namespace indium::nvidia {

// CUDA tells only how far apart two events are. This puts a stream's events on the host's clock, by
// way of an anchor: one event whose time is known. The GPU must be current.
class Clock {
 public:
  // Renews an old anchor. Call it on an idle stream.
  void calibrate(cuda::Stream stream);
  // Of two events that have passed. In a stream that is never idle, `end` may be swapped for the
  // anchor.
  common::Interval interval(cuda::Event start, Owned<cuda::Event>& end);
  bool is_set() const { return anchor_ != nullptr; }

 private:
  Owned<cuda::Event> anchor_;
  uint64_t anchor_ns_ = 0;
  uint64_t calibrated_ns_ = 0;
};

}  // namespace indium::nvidia
