#include "frontend/check/footprint.hpp"

#include <algorithm>
#include <bit>

#include "frontend/check/report.hpp"

namespace indium::check {
namespace {

constexpr uint64_t word_bits = 64;

// False once there is no room.
bool append(std::vector<ByteRange>& ranges, uint64_t start, uint64_t size) {
  if (!ranges.empty() && ranges.back().end == start)
    ranges.back().end += size;
  else if (ranges.size() < Touch::most_ranges)
    ranges.push_back({start, start + size});
  else
    return false;
  return true;
}

std::vector<ByteRange> ranges_of(std::span<const uint64_t> words, uint64_t origin) {
  std::vector<ByteRange> ranges;
  for (uint64_t rest : words) {
    for (uint64_t start = origin; rest != 0;) {
      const unsigned gap = std::countr_zero(rest), run = std::countr_one(rest >> gap);
      if (!append(ranges, start + gap, run)) return ranges;
      start += gap + run;
      rest = rest >> gap >> (run - 1) >> 1;
    }
    origin += word_bits;
  }
  return ranges;
}

}  // namespace

Touch Touch::of(const std::shared_ptr<core::Storage>& storage, const core::Box& box, bool writes) {
  Touch touch{.storage = storage,
              .storage_number = storage->number(),
              .writes = writes,
              .object = "a memory object of " + counted(storage->size(), "byte")};
  for (uint64_t row = 0; !box.empty() && row < box.rows(); ++row)
    if (!append(touch.ranges, box.row_start(row), box.extent[0])) break;
  return touch;
}

std::optional<ByteRange> Touch::conflict_with(const Touch& other) const {
  if ((!writes && !other.writes) || storage_number != other.storage_number) return std::nullopt;
  for (auto a = ranges.begin(), b = other.ranges.begin();
       a != ranges.end() && b != other.ranges.end();) {
    const ByteRange both{std::max(a->start, b->start), std::min(a->end, b->end)};
    if (both.start < both.end) return both;
    ++(a->end < b->end ? a : b);
  }
  return std::nullopt;
}

void Footprint::Bits::set(uint64_t offset, uint64_t size) {
  while (size != 0) {
    const uint64_t count = std::min(size, word_bits - offset % word_bits);
    const uint64_t mask = ~uint64_t{0} >> (word_bits - count) << offset % word_bits;
    const std::atomic_ref word(words[offset / word_bits]);
    if ((word.load(std::memory_order_relaxed) & mask) != mask)
      word.fetch_or(mask, std::memory_order_relaxed);
    offset += count;
    size -= count;
  }
}

Footprint::Bits& Footprint::bits_of(const Object& object, const abi::Site& site) {
  const std::lock_guard lock(mutex_);
  Bits& bits = bits_[{&object, (site.flags & abi::Site::Writes) != 0}];
  if (!bits.words)
    bits = {budget_.zeroed<uint64_t>(util::divide_up(object.size, word_bits)), &site};
  return bits;
}

std::vector<Touch> Footprint::touches() const {
  std::vector<Touch> touches;
  for (const auto& [key, bits] : bits_) {
    const auto& [object, writes] = key;
    const std::shared_ptr<core::Storage> storage = object->storage.lock();
    if (!bits.words || !storage) continue;
    touches.push_back({storage, storage->number(), writes,
                       ranges_of({bits.words.get(), util::divide_up(object->size, word_bits)},
                                 object->storage_offset),
                       object->text(), object->storage_offset,
                       describe_site(*bits.first_site,
                                     writes ? "its first write there" : "its first read there")});
  }
  return touches;
}

}  // namespace indium::check
