// Sizes submissions by measured time, so that no watchdog ends them.
#pragma once

#include <mutex>
#include <optional>

#include "nir-lite/abi/program_info.hpp"
#include "pipe/batch.hpp"

namespace indium::common {

// What a submission should take at most. The strictest watchdog allows twenty times as long.
constexpr uint64_t submission_ns = 100'000'000;

// The numbers that a launch's time may grow with.
struct Workload {
  std::vector<uint64_t> amounts;  // The lanes of its waves, and each word of the value arguments.
  uint64_t local_size = 0;
};

// The last launch of a kernel that was timed by itself. Thread-safe.
class LaunchHistory {
 public:
  explicit LaunchHistory(const abi::KernelInfo& info);

  Workload workload_of(const pipe::Launch& launch) const;
  // Assumes that the time grows in proportion to each amount, and never falls. Nothing if that is
  // more than a submission's time, or if there is no launch to go by.
  std::optional<uint64_t> expected_ns(const Workload& workload) const;
  void record(Workload workload, uint64_t ns);
  void forget() { record({}, 0); }

 private:
  struct Word {
    uint32_t offset;
    uint32_t size;
  };

  std::vector<Word> words_;
  mutable std::mutex mutex_;
  Workload last_;
  uint64_t last_ns_ = 0;
};

// One launch, as it is submitted piece by piece. One that may be long starts small, and each
// piece's time gives the size of later ones.
class PacedLaunch {
 public:
  PacedLaunch(LaunchHistory& history, const pipe::Launch& launch, uint32_t compute_units);

  uint64_t next_groups() const { return next_groups_; }
  uint64_t next_ns() const { return expected_ns_.value_or(submission_ns); }

  // For a piece that had a submission to itself.
  void measured(uint64_t groups, uint64_t ns);
  // For one whose submission, which it shared, took far longer than expected.
  void suspect() { history_.forget(); }

 private:
  LaunchHistory& history_;
  Workload workload_;
  std::optional<uint64_t> expected_ns_;  // Set if it goes in one piece.
  uint64_t fewest_groups_;
  uint64_t next_groups_;
  uint64_t unmeasured_groups_;
  uint64_t total_ns_ = 0;
};

}  // namespace indium::common
