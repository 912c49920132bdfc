#include "tests/sim/intel/memory.hpp"

#include <algorithm>

#include "tests/sim/core/report.hpp"

namespace indium::sim::intel {

std::byte* Memory::find(uint64_t address, uint64_t size, Access access, const char* what) {
  const Mapping* mapping = buffers_.find(address);
  if (!mapping)
    fail("page fault: ", what, " at ", hex(address), " is in no buffer of this submission");
  if (size > mapping->end() - address)
    fail("page fault: ", what, " of ", size, " bytes at ", hex(address),
         " passes the end of its buffer, ", hex(mapping->end()));
  if (!(mapping->flags & read_only_mapping))
    recent_ = {mapping->address, mapping->size, mapping->host(mapping->address)};
  else if (access != Access::read)
    fail("page fault: ", what, " at ", hex(address), " writes to read-only user memory");
  return mapping->host(address);
}

bool Memory::is_mapped(uint64_t address, uint64_t size) const {
  for (const uint64_t end = address + size; address < end;) {
    const Mapping* mapping = buffers_.find(address);
    if (!mapping) return false;
    address = mapping->end();
  }
  return true;
}

RaceDetector::Page* RaceDetector::page(uint64_t number) {
  constexpr size_t max_pages = 16384;
  if (const auto found = pages_.find(number); found != pages_.end()) return found->second.get();
  if (pages_.size() == max_pages) return nullptr;
  return (pages_[number] = std::make_unique<Page>()).get();
}

void RaceDetector::note(uint64_t address, unsigned size, Access access, unsigned walker,
                        unsigned thread_id) {
  Page* bytes = page(address / page_size);
  if (!bytes) return;
  const User user = {static_cast<uint16_t>(walker % 31 + 1), access == Access::atomic,
                     static_cast<uint16_t>(thread_id)};
  const uint64_t first = address % page_size;
  for (uint64_t i = first; i < std::min(first + size, page_size); ++i) {
    Byte& byte = (*bytes)[i];
    if (byte.writer.races_with(user) || (access != Access::read && byte.reader.races_with(user)))
      fail("two walkers use ", hex(address),
           " and one writes it, with no stalling PIPE_CONTROL between them");
    if (access != Access::read)
      byte.writer = user;
    else if (byte.reader.walker == 0)
      byte.reader = user;
  }
}

}  // namespace indium::sim::intel
