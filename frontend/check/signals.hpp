// The order that atomics give to work-items' accesses.
//
// An atomic write publishes what came before the writer's last fence, and what its group or
// sub-group did before their last barrier. An atomic read learns of all that was published at its
// place, and of all that the publishers knew; that counts from the reader's next fence, and for its
// group from the next barrier. The lists are short, and one that overflows orders more than it
// should, so a race may be missed but none is made up.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "frontend/check/budget.hpp"

namespace indium::check {

// A work-item at some point of its run. The work-item itself, its sub-group and its group each have
// a number, and a count of the fences or barriers that they have passed.
struct Standpoint {
  static constexpr uint64_t countless = UINT64_MAX;

  struct Level {
    uint64_t party;
    uint64_t count;
  };
  std::array<Level, 3> levels;
};

class Signals {
 public:
  explicit Signals(Budget& budget) : budget_(budget) {}
  ~Signals() { budget_.give_back(taken_); }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  void publish(const Standpoint& writer, uint64_t place);
  void learn(const Standpoint& reader, uint64_t place);
  bool orders(const Standpoint& earlier, const Standpoint& later) const;

 private:
  static constexpr uint64_t anywhere = 0;

  struct Signal {
    uint64_t place;
    uint64_t time;
  };

  struct Knowledge {
    void add(Signal signal);
    void add(const Knowledge& other);
    bool has(Signal signal) const;

    std::vector<Signal> latest;  // For each place.
    uint64_t all_until = 0;
  };

  struct Party {
    // Of all that came before its count was `count`.
    struct Publication {
      uint64_t count;
      Signal signal;
    };

    bool is_settled_at(uint64_t count) const {
      return count > learnt_at || count == Standpoint::countless;
    }

    std::vector<Publication> published;
    Knowledge settled;
    Knowledge fresh;
    uint64_t learnt_at = 0;
  };

  template <typename Map>
  auto& entry(Map& map, uint64_t key);
  bool knows(const Standpoint& standpoint, Signal signal) const;

  Budget& budget_;
  uint64_t taken_ = 0;
  uint64_t time_ = 0;
  std::unordered_map<uint64_t, Knowledge> places_;
  std::array<std::unordered_map<uint64_t, Party>, 3> parties_;
};

}  // namespace indium::check
