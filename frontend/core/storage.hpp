#pragma once

#include <optional>
#include <span>

#include "frontend/core/box.hpp"
#include "frontend/core/device.hpp"
#include "frontend/core/residency.hpp"

namespace indium::core {

enum class Access : uint8_t {
  Read,
  Modify,
  Overwrite,  // Every byte, so the old contents need not move.
};

// The bytes behind a buffer, an image or a shared allocation. The host and all devices that share
// its memory use one copy; any other device gets its own on first use.
class Storage {
 public:
  // `roots` are its context's root devices. It adopts the contents of desc.host_memory.
  Storage(std::span<const Device* const> roots, const pipe::ResourceDesc& desc);

  uint64_t size() const { return desc_.size; }
  std::shared_ptr<pipe::Resource> resource(const Device& device);
  std::byte* host_memory();

  // Readies a box for a command that now runs on `device`, or on the host if that is null.
  void prepare(const Device* device, const Box& box, Access access) {
    if (residency_ && !box.empty()) move_rows(device, box, access);
  }

 private:
  struct Replica {
    const Device* root;
    std::shared_ptr<pipe::Resource> resource;
  };
  // Residency numbers the host's copy 0, and a device's own by its place in replicas_, from 1.
  static constexpr unsigned host_copy = 0;

  int rank(const Device& device) const;
  bool uses_host_copy(const Device& device) const;
  size_t index_of(const Device& device) const;
  const std::shared_ptr<pipe::Resource>& resource_at(size_t index);
  std::byte* view(unsigned copy);
  void move_rows(const Device* device, const Box& box, Access access);
  void transfer(unsigned from, unsigned to, uint64_t offset, uint64_t size);

  Mutex mutex_;
  pipe::ResourceDesc desc_;
  std::vector<Replica> replicas_;  // The first provides host memory if the application did not.
  std::optional<Residency> residency_;  // Absent when there is only one copy.
};

}  // namespace indium::core
