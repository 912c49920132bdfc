#include "frontend/check/hazards.hpp"

#include <algorithm>
#include <utility>

#include "frontend/check/report.hpp"
#include "util/text.hpp"

namespace indium::check {
namespace {

using util::concat;

std::string describe(const Hazards::Record& command, const Touch& touch, ByteRange bytes) {
  return concat("  ", command.name, touch.writes ? " writes " : " reads ",
                counted(bytes.end - bytes.start, "byte"), " at offset ", bytes.start - touch.origin,
                " of ", touch.object, '\n', touch.site);
}

void compare_with_mappings(const Hazards::Record& command) {
  for (const Touch& touch : command.touches)
    for (const Touch& mapping : command.mapped)
      if (const std::optional<ByteRange> bytes = touch.conflict_with(mapping))
        report({concat("in ", command.name, ": a use of mapped memory"), touch.site,
                concat(describe(command, touch, *bytes), "  the host has those bytes mapped for ",
                       mapping.writes ? "writing" : "reading", '\n')});
}

void compare(const Hazards::Record& earlier, const Hazards::Record& later) {
  for (const Touch& first : earlier.touches) {
    for (const Touch& second : later.touches) {
      const std::optional<ByteRange> bytes = first.conflict_with(second);
      if (!bytes) continue;
      return report(
          {concat("in ", later.name, ": no ordering with ", earlier.name), first.site + second.site,
           concat(
               describe(later, second, *bytes), describe(earlier, first, *bytes),
               "  neither follows the other by its queue, an event, or a wait of the host's\n")});
    }
  }
}

}  // namespace

void Hazards::add_queue(bool is_in_order) {
  const std::lock_guard lock(mutex_);
  streams_ += is_in_order ? 1 : 2;
}

bool Hazards::needs_footprints() {
  const std::lock_guard lock(mutex_);
  return streams_ > 1 || !mappings_.empty();
}

// A memory object may be released while it is mapped.
void Hazards::map(const void* pointer, Touch touch) {
  const std::lock_guard lock(mutex_);
  std::erase_if(mappings_, [](const auto& mapping) { return mapping.second.storage.expired(); });
  mappings_.emplace(pointer, std::move(touch));
}

bool Hazards::unmap(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto oldest = mappings_.lower_bound(pointer);
  if (oldest == mappings_.end() || oldest->first != pointer) return false;
  mappings_.erase(oldest);
  return true;
}

void Hazards::enqueue(const std::shared_ptr<Record>& record, Follows follows, bool minds_mappings) {
  const std::lock_guard lock(mutex_);
  record->serial = ++serial_;
  record->released = ++time_;
  for (const std::shared_ptr<Record>& earlier : latest_) {
    if (earlier->queue != record->queue ||
        (follows == Follows::LastBarrier && !earlier->is_barrier))
      continue;
    record->follows.push_back(earlier);
    if (follows != Follows::All) break;
  }
  record->ancestors[0] = true;
  for (const std::shared_ptr<Record>& earlier : record->follows)
    if (earlier->queue != nullptr)
      record->ancestors |= earlier->ancestors << (record->serial - earlier->serial);
  if (minds_mappings)
    for (const auto& [pointer, touch] : mappings_) record->mapped.push_back(touch);
  latest_.push_front(record);
  if (latest_.size() > window) latest_.pop_back();
  ++unfinished_;
}

bool Hazards::precedes(const Record& earlier, const Record& later) {
  const uint64_t distance = later.serial - earlier.serial;
  return earlier.observed < later.released ||
         (later.serial > earlier.serial && (distance >= window || later.ancestors[distance]));
}

// Of two commands, the one that ends later is compared with the other.
void Hazards::end(Record& record, std::vector<Touch> touches) {
  const std::lock_guard lock(mutex_);
  record.has_ended = true;
  if (record.queue == nullptr) {
    record.released = ++time_;
    return;
  }
  --unfinished_;
  for (const std::shared_ptr<Record>& earlier : std::exchange(record.follows, {}))
    record.released = std::max(record.released, earlier->released);
  record.touches = std::move(touches);
  compare_with_mappings(record);
  record.mapped.clear();
  if (streams_ < 2) return;
  for (const std::shared_ptr<Record>& other : latest_) {
    if (other->touches.empty() || other.get() == &record) continue;
    if (!precedes(*other, record) && !precedes(record, *other))
      other->serial < record.serial ? compare(*other, record) : compare(record, *other);
    if (unfinished_ == 0 && other->observed != Record::never) other->touches.clear();
  }
}

void Hazards::observe_locked(Record& record) {
  if (record.observed != Record::never || record.queue == nullptr) return;
  ++time_;
  for (size_t distance = 0, at = serial_ - record.serial; at < latest_.size(); ++at, ++distance)
    if (record.ancestors[distance]) latest_[at]->observed = std::min(latest_[at]->observed, time_);
}

void Hazards::observe(Record& record) {
  const std::lock_guard lock(mutex_);
  observe_locked(record);
}

void Hazards::observe_queue(const void* queue) {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Record>& record : latest_)
    if (record->queue == queue && record->has_ended) observe_locked(*record);
}

}  // namespace indium::check
