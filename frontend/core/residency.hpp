#pragma once

#include <cstdint>
#include <functional>
#include <map>

namespace indium::core {

// Records which copies of an allocation are current, range by range. Copies are numbered from 0 to
// 63. Bytes that were never written are current nowhere, and never move.
class Residency {
 public:
  using Fetch = std::function<void(unsigned from, uint64_t begin, uint64_t end)>;

  // Makes a range current in `copy`, calling `fetch` for each stale part.
  void read(unsigned copy, uint64_t begin, uint64_t end, const Fetch& fetch);
  // Makes `copy` the only one in which a range is current.
  void write(unsigned copy, uint64_t begin, uint64_t end);

 private:
  using Ranges = std::map<uint64_t, uint64_t>;

  Ranges::iterator split_at(uint64_t offset);
  void merge(Ranges::iterator first, uint64_t end);

  Ranges ranges_ = {{0, 0}};  // From a range's start to a bit for each current copy.
};

}  // namespace indium::core
