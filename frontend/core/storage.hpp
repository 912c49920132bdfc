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
  // The memory of another API is the copy of `importer`.
  Storage(std::span<const Device* const> roots, const Device& importer,
          const pipe::ExternalMemory& memory);

  uint64_t number() const { return number_; }  // No other storage ever has it.
  uint64_t size() const { return desc_.size; }
  std::shared_ptr<pipe::Resource> resource(const Device& device);
  std::byte* host_memory();

  // Readies a box for a command that now runs on `device`, or on the host if that is null.
  void prepare(const Device* device, const Box& box, Access access) {
    if (access != Access::Read && !has_changed_) has_changed_ = true;
    if (residency_ && !box.empty()) move_rows(device, box, access);
  }
  // Whether a command may have written to it since the last call.
  bool take_change() { return has_changed_.exchange(false); }

  // For imported memory.
  void check_allows(Access access) const {
    require(!is_read_only_ || access == Access::Read, CL_INVALID_OPERATION,
            "the object was imported from a read-only descriptor");
  }
  void acquire(const Box& box);
  void release(const Box& box);

 private:
  struct Replica {
    const Device* root;
    std::shared_ptr<pipe::Resource> resource;
  };
  // Residency numbers the host's copy 0, and a device's own by its place in replicas_, from 1.
  static constexpr unsigned host_copy = 0;

  void add_replicas(std::span<const Device* const> roots);
  int rank(const Device& device) const;
  bool uses_host_copy(const Device& device) const;
  size_t index_of(const Device& device) const;
  const std::shared_ptr<pipe::Resource>& resource_at(size_t index);
  std::byte* view(unsigned copy);
  void move_rows(const Device* device, const Box& box, Access access);
  void transfer(unsigned from, unsigned to, uint64_t offset, uint64_t size);

  static inline std::atomic<uint64_t> count_ = 0;

  const uint64_t number_ = ++count_;
  Mutex mutex_;
  pipe::ResourceDesc desc_;
  std::vector<Replica> replicas_;  // The first provides host memory if the application did not.
  std::optional<Residency> residency_;  // Absent when there is only one copy.
  const Device* importer_ = nullptr;
  bool is_read_only_ = false;
  std::atomic<bool> has_changed_ = false;
};

}  // namespace indium::core
