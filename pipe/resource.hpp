#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace indium::pipe {

// All three are alike on a device that shares the host's memory.
enum class Placement : uint8_t {
  Device,
  Mirrored,  // In the device's memory, and map() equals address().
  Host,      // In host memory that the device uses in place, and map() equals address().
};

struct ResourceDesc {
  uint64_t size = 0;
  uint64_t alignment = 0;  // Raised to abi::max_alignment.
  // What map() must return. Without shares_host_memory, it is set for Host, to the view of
  // another device's resource; and as an offer for Device, with Caps::wraps_host_memory.
  void* host_memory = nullptr;
  Placement placement = Placement::Device;
  bool mapped_often = false;  // Worth a view in memory that the device copies at full speed.
  bool is_lent = false;       // Another GPU will get the view as its `host_memory`.
  std::optional<uint32_t> node = {};  // The Caps::node of all that will use it.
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
  // Takes imported memory over from other APIs, or gives it back. No batch uses it meanwhile.
  virtual void hand_over(bool /*acquires*/) {}
};

}  // namespace indium::pipe
