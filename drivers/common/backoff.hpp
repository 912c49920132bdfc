#pragma once

#include "util/thread.hpp"

namespace indium::common {

// Backoff for polling a GPU's work. It spins at first, and then sleeps for a small share of the
// time that it has waited, so it neither keeps a core busy nor wakes late.
class Backoff {
 public:
  explicit Backoff(uint64_t spin_ns = 1'000'000) : spin_ns_(spin_ns) {}
  void restart() { start_ns_ = util::now_ns(); }
  // 0 while it is time to spin.
  uint64_t sleep_ns() const;
  uint64_t waited_ns() const { return util::now_ns() - start_ns_; }
  void pause() const;

 private:
  uint64_t spin_ns_;
  uint64_t start_ns_ = util::now_ns();
};

}  // namespace indium::common
