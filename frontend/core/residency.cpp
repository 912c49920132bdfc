#include "frontend/core/residency.hpp"

#include <bit>

namespace indium::core {

void Residency::read(unsigned copy, uint64_t begin, uint64_t end, const Fetch& fetch) {
  const uint64_t bit = uint64_t{1} << copy;
  const auto first = split_at(begin);
  const auto last = split_at(end);
  for (auto range = first; range != last; ++range) {
    uint64_t& current = range->second;
    if (current == 0 || (current & bit) != 0) continue;
    fetch(std::countr_zero(current), range->first, std::next(range)->first);
    current |= bit;
  }
  merge(first, end);
}

void Residency::write(unsigned copy, uint64_t begin, uint64_t end) {
  const auto first = split_at(begin);
  const auto last = split_at(end);
  for (auto range = first; range != last; ++range) range->second = uint64_t{1} << copy;
  merge(first, end);
}

Residency::Ranges::iterator Residency::split_at(uint64_t offset) {
  const auto next = ranges_.upper_bound(offset);
  return ranges_.try_emplace(next, offset, std::prev(next)->second);
}

// Joins each range that starts between `first` and `end` to a like one before it.
void Residency::merge(Ranges::iterator first, uint64_t end) {
  for (auto range = first; range != ranges_.end() && range->first <= end;) {
    const bool alike = range != ranges_.begin() && std::prev(range)->second == range->second;
    range = alike ? ranges_.erase(range) : std::next(range);
  }
}

}  // namespace indium::core
