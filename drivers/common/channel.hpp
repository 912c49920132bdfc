// What the batch engine, Stream, needs of a driver.
#pragma once

#include "drivers/common/grid.hpp"

namespace indium::common {

// On the clock of util::now_ns.
struct Interval {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

// Work that a GPU has been given. It holds what the GPU reads meanwhile, so it must not be
// destroyed until a wait has succeeded or thrown.
class Submission {
 public:
  virtual ~Submission() = default;
  // Whether the work has ended. It may sleep for up to `timeout_ns` to find out. Throws pipe::Error
  // if the work has failed.
  virtual bool wait(uint64_t timeout_ns) = 0;
  // When it ran, if it is timed. Asked once, after its end.
  virtual Interval interval() = 0;
};

// One of a GPU's in-order queues. Only one thread at a time calls it, from inside with_gpu().
// Methods fail by throwing pipe::Error.
class Channel {
 public:
  struct Traits {
    // Something ends a submission that runs for some seconds.
    bool has_watchdog = false;
    // Even a submission that is not `timed` has an interval, which may be somewhat too long.
    bool always_times = false;
    uint32_t compute_units = 1;
    abi::Extent3 most_groups{};  // In a dispatch.
  };

  virtual ~Channel() = default;
  // These two may be called at any time.
  virtual Traits traits() const = 0;
  virtual bool is_inherited() const = 0;  // By a forked child, which must leave the GPU alone.

  virtual void with_gpu(const std::function<void()>& work) { work(); }

  // Whether the host has to take part in a copy or a fill. Then it is run on an idle channel.
  virtual bool needs_host(const pipe::Command& command) const = 0;
  virtual void run_on_host(const pipe::Command& command) = 0;

  // A submission is made of all that is added between begin() and end(). The commands outlive it.
  virtual void begin(bool timed, bool is_idle) = 0;
  virtual void add_transfer(const pipe::Command& command) = 0;
  virtual void add_dispatch(const pipe::Launch& launch, const pipe::Shader& code,
                            const GridPart& part, bool starts_launch) = 0;
  // If it `is_last`, nothing more is submitted until it has ended.
  virtual std::unique_ptr<Submission> end(bool is_last) = 0;

  // Makes later work wait for another channel's submission. False if that cannot be done.
  virtual bool follow(const Submission& /*earlier*/) { return false; }
};

}  // namespace indium::common
