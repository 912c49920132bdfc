#include "frontend/check/signals.hpp"

#include <algorithm>

namespace indium::check {
namespace {

constexpr size_t most_places = 8;
constexpr size_t most_publications = 4;

}  // namespace

void Signals::Knowledge::add(Signal signal) {
  if (const auto known = std::ranges::find(latest, signal.place, &Signal::place);
      known != latest.end()) {
    known->time = std::max(known->time, signal.time);
    return;
  }
  latest.push_back(signal);
  if (latest.size() <= most_places) return;
  const auto oldest = std::ranges::min_element(latest, {}, &Signal::time);
  all_until = std::max(all_until, oldest->time);
  latest.erase(oldest);
}

void Signals::Knowledge::add(const Knowledge& other) {
  all_until = std::max(all_until, other.all_until);
  for (const Signal signal : other.latest) add(signal);
}

bool Signals::Knowledge::has(Signal signal) const {
  return signal.time <= all_until || std::ranges::any_of(latest, [&](Signal known) {
           return known.time >= signal.time &&
                  (signal.place == anywhere || signal.place == known.place);
         });
}

template <typename Map>
auto& Signals::entry(Map& map, uint64_t key) {
  constexpr uint64_t usual_size = 256;
  const auto [found, is_new] = map.try_emplace(key);
  if (is_new) {
    taken_ += usual_size;
    budget_.take(usual_size);
  }
  return found->second;
}

void Signals::publish(const Standpoint& writer, uint64_t place) {
  if (writer.levels[0].count == 0) return;
  const Signal signal{place, ++time_};
  Knowledge& there = entry(places_, place);
  there.add(signal);
  for (size_t level = 0; level < parties_.size(); ++level) {
    const auto [number, count] = writer.levels[level];
    if (count == 0) continue;
    Party& party = entry(parties_[level], number);
    there.add(party.settled);
    if (party.is_settled_at(count)) there.add(party.fresh);
    auto& published = party.published;
    const auto says_as_much = [&, count = count](const Party::Publication& old) {
      return old.count == count && (old.signal.place == place || old.signal.place == anywhere);
    };
    if (std::ranges::any_of(published, says_as_much)) continue;
    published.push_back({count, signal});
    if (published.size() <= most_publications) continue;
    published[1].signal = {anywhere, published[0].signal.time};
    published.erase(published.begin());
  }
}

void Signals::learn(const Standpoint& reader, uint64_t place) {
  const auto there = places_.find(place);
  if (there == places_.end()) return;
  for (size_t level = 0; level < parties_.size(); ++level) {
    Party& party = entry(parties_[level], reader.levels[level].party);
    if (party.is_settled_at(reader.levels[level].count)) party.settled.add(party.fresh);
    party.learnt_at = reader.levels[level].count;
    party.fresh.add(there->second);
  }
}

bool Signals::knows(const Standpoint& standpoint, Signal signal) const {
  for (size_t level = 0; level < parties_.size(); ++level) {
    const auto found = parties_[level].find(standpoint.levels[level].party);
    if (found == parties_[level].end()) continue;
    const Party& party = found->second;
    if (party.settled.has(signal) ||
        (party.is_settled_at(standpoint.levels[level].count) && party.fresh.has(signal)))
      return true;
  }
  return false;
}

bool Signals::orders(const Standpoint& earlier, const Standpoint& later) const {
  for (size_t level = 0; level < parties_.size(); ++level) {
    const auto found = parties_[level].find(earlier.levels[level].party);
    if (found == parties_[level].end()) continue;
    for (const auto& [count, signal] : found->second.published)
      if ((count > earlier.levels[level].count || count == Standpoint::countless) &&
          knows(later, signal))
        return true;
  }
  return false;
}

}  // namespace indium::check
