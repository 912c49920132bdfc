#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "nir-lite/abi/checks.hpp"

namespace indium::check {

struct Divergence {
  enum class Kind : uint8_t { Absent, OtherBarrier, OtherArguments };

  Kind kind;
  const abi::Site* site;
  uint64_t item;  // One that is at the site.
  const abi::Site* other_site;
  uint64_t other_item;
  uint64_t arrived = 0;
  uint64_t size = 0;
};

// The work-items of one group or sub-group, which must all pass the same barriers in turn. It tells
// of their first divergence.
class Team {
 public:
  // Its work-items have the numbers from `first` on.
  Team(uint64_t first, uint64_t size) : first_(first), passed_(size) {}

  std::optional<Divergence> arrive(const abi::Site& site, uint64_t item, uint64_t digest);
  std::optional<Divergence> leave();

 private:
  struct Meeting {
    const abi::Site* site;
    uint64_t digest;
    uint64_t first_item;
    uint64_t arrived;
  };

  uint64_t first_;
  std::vector<uint64_t> passed_;  // By work-item.
  std::deque<Meeting> open_;
  uint64_t closed_ = 0;
  uint64_t left_ = 0;
  bool has_diverged_ = false;
};

}  // namespace indium::check
