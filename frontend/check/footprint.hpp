// The bytes of memory objects that a command has touched.
#pragma once

#include <map>
#include <mutex>

#include "frontend/check/budget.hpp"
#include "frontend/check/objects.hpp"

namespace indium::check {

struct ByteRange {
  uint64_t start;
  uint64_t end;
};

// All of one command's reads of one storage, or all of its writes.
struct Touch {
  static constexpr size_t most_ranges = 1 << 14;  // The rest go unchecked.

  static Touch of(const std::shared_ptr<core::Storage>& storage, const core::Box& box, bool writes);
  // The first bytes that both have, if either writes them.
  std::optional<ByteRange> conflict_with(const Touch& other) const;

  std::weak_ptr<core::Storage> storage;  // Through the memory object, of which it may have several.
  uint64_t storage_number = 0;
  bool writes = false;
  std::vector<ByteRange> ranges = {};  // Ascending.
  // For a report.
  std::string object = {};
  uint64_t origin = 0;  // Of the object in the storage.
  std::string site = {};
};

// Collects a kernel's, from any threads.
class Footprint {
 public:
  // Has a bit for each byte of an object.
  struct Bits {
    void set(uint64_t offset, uint64_t size);

    Budget::Zeroed<uint64_t> words;
    const abi::Site* first_site = nullptr;
  };

  explicit Footprint(Budget& budget) : budget_(budget) {}

  Bits& bits_of(const Object& object, const abi::Site& site);
  std::vector<Touch> touches() const;

 private:
  Budget& budget_;
  std::mutex mutex_;
  std::map<std::pair<const Object*, bool>, Bits> bits_;
};

}  // namespace indium::check
