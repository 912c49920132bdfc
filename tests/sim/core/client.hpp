// What a simulator gives the core: a device, and a client for each open of its render node.
#pragma once

#include <cerrno>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/sim/core/memory.hpp"
#include "tests/sim/core/report.hpp"
#include "tests/sim/core/scheduler.hpp"

namespace indium::sim {

// Objects that ioctls name by number. Numbers start at 1 and are not used again.
template <typename T>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  uint32_t add(std::shared_ptr<T> object) {
    objects_.emplace(++last_, std::move(object));
    return last_;
  }
  const std::shared_ptr<T>& at(uint32_t handle) const {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) refuse(ENOENT, "there is no ", kind_, " ", handle);
    return found->second;
  }
  std::shared_ptr<T> remove(uint32_t handle) {
    std::shared_ptr<T> object = at(handle);
    objects_.erase(handle);
    return object;
  }
  const std::map<uint32_t, std::shared_ptr<T>>& all() const { return objects_; }

 private:
  const char* kind_;
  uint32_t last_ = 0;
  std::map<uint32_t, std::shared_ptr<T>> objects_;
};

// A binary syncobj is one that uses point 0 alone.
class Syncobj {
 public:
  void attach(Fence fence, uint64_t point = 0);
  void reset() { *this = {}; }
  // Null while nothing has been submitted for the point.
  Fence fence(uint64_t point = 0) const;
  uint64_t last_point(bool signalled_only) const;

 private:
  std::map<uint64_t, Fence> points_;
  uint64_t retired_ = 0;  // points up to this are signalled and forgotten
};

// An array that an ioctl's argument points to.
template <typename T>
std::span<T> user_array(uint64_t address, uint64_t count) {
  if (address == 0 && count != 0) refuse(EFAULT, "a null pointer in an ioctl");
  return {reinterpret_cast<T*>(address), count};
}

// The core answers VERSION, GET_CAP, GET_CLIENT, GEM_CLOSE, and the PRIME and syncobj
// ioctls. A job that uses its client should hold shared_from_this().
class Client : public std::enable_shared_from_this<Client> {
 public:
  virtual ~Client() = default;

  // `number` counts from DRM_COMMAND_BASE. As in the kernel, `argument` is a copy, extended with
  // zeros, that is copied back if the request says so.
  virtual void driver_ioctl(unsigned number, void* argument) = 0;
  virtual std::shared_ptr<Buffer> make_imported(DmaBuf file) {
    return std::make_shared<Buffer>(file);
  }
  virtual void on_buffer_closed(Buffer&) {}

  // The offset at which mmap on the node gives the buffer.
  uint64_t mmap_offset(uint32_t handle) const;

  void ioctl(unsigned long request, void* argument);
  void* mmap(void* address, uint64_t length, int protection, int flags, uint64_t offset) const;

  Handles<Buffer> buffers{"buffer"};
  Handles<Syncobj> syncobjs{"syncobj"};

 private:
  void common_ioctl(unsigned number, void* argument);
  int export_buffer(uint32_t handle);
  uint32_t import(int descriptor);

  std::map<uint64_t, uint32_t> imported_;  // Handles by inode.
};

struct Device {
  std::string driver;  // the kernel driver's name
  int version_major, version_minor;
  uint16_t vendor_id, device_id;
  uint8_t revision;
  std::string pci_slot;  // such as 0000:03:00.0
  std::function<std::shared_ptr<Client>()> open;
  // Further files, by their path below the PCI device's folder in sysfs.
  std::map<std::string, std::string> sysfs_files = {};
};

// Each simulator defines this. It is called when a process first looks for a GPU, never earlier.
std::optional<Device> describe_device(std::string_view chip);

// The one that INDIUM_SIM_CHIP names.
const Device& device();

}  // namespace indium::sim
