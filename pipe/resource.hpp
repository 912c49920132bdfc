#pragma once

#include <cstddef>
#include <cstdint>

namespace indium::pipe {

struct ResourceDesc {
  uint64_t size = 0;
  uint64_t alignment = 0;       // Raised to abi::max_alignment.
  void* host_memory = nullptr;  // Wrap this instead of allocating. Needs shares_host_memory.
};

// Linear memory with a stable device address.
class Resource {
 public:
  virtual ~Resource() = default;
  virtual uint64_t size() const = 0;
  virtual uint64_t address() const = 0;

  // The host's view of the whole resource, valid while the resource lives.
  virtual std::byte* map() = 0;
  // Shows the device what the host wrote to this range of the view.
  virtual void flush(uint64_t offset, uint64_t size) = 0;
  // Shows the view what finished batches wrote to this range.
  virtual void invalidate(uint64_t offset, uint64_t size) = 0;
};

}  // namespace indium::pipe
