// Runs submitted work as late as the program allows, on a thread that stands for the GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace indium::sim {

// Held during every ioctl and every job, so a simulator needs no lock of its own.
std::mutex& kernel_lock();

struct FenceState {
  bool signalled = false;
  bool failed = false;  // its job was ended by a reset
};
using Fence = std::shared_ptr<FenceState>;

struct Job {
  // Jobs of one queue run in order. Of different queues, the newest runs first.
  const void* queue;
  std::vector<Fence> waits;
  std::function<void()> run;
  // Called when the job ends in a GPU reset: after an Error or a Hang, or in place of `run` for the
  // job that INDIUM_SIM_HANG names.
  std::function<void()> reset;
};

// The job runs once a thread blocks in wait_until(), or else after INDIUM_SIM_DELAY.
Fence submit(Job job);
// A fence that is signalled once all of these are.
Fence after_all(std::vector<Fence> fences);

constexpr uint64_t forever = UINT64_MAX;
// CLOCK_MONOTONIC in nanoseconds.
uint64_t now();

// Lets jobs run until `done` holds or now() reaches the deadline. Call it from an ioctl: it gives
// up the lock meanwhile. A deadline in the past is a poll, which hurries nothing.
bool wait_until(const std::function<bool()>& done, uint64_t deadline);
// For a change that a waiter may be looking for, other than a job's end.
void wake_waiters();

}  // namespace indium::sim
