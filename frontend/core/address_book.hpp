#pragma once

#include <map>
#include <optional>

#include "frontend/core/mappings.hpp"
#include "frontend/core/storage.hpp"

namespace indium::core {

// Memory that the application names by pointer: SVM or USM.
struct Allocation {
  static constexpr cl_uint svm = 0;

  uint64_t offset_of(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - address;
  }

  std::shared_ptr<Storage> storage;
  std::shared_ptr<Mappings> mappings;
  uint64_t address = 0;
  cl_uint type = svm;  // Or a CL_MEM_TYPE_*_INTEL.
  cl_bitfield flags = 0;
  std::shared_ptr<Device> device;
};

// A context's map from addresses to the memory around them.
class AddressBook {
 public:
  void add(const Allocation& allocation);
  // False unless an allocation starts here. Commands that use it keep its memory.
  bool remove(const void* start);
  std::optional<Allocation> find(const void* pointer) const;
  std::vector<std::shared_ptr<Storage>> all_usm() const;

  // Buffers whose device addresses the application knows, each listed once for each root device.
  void add_buffer(const Device& device, uint64_t address, const std::shared_ptr<Storage>& storage);
  void remove_buffer(const Device& device, uint64_t address);
  std::shared_ptr<Storage> find_buffer(const Device& device, uint64_t address) const;

 private:
  using DeviceAddress = std::pair<const Device*, uint64_t>;

  mutable Mutex mutex_;
  std::map<uint64_t, Allocation> allocations_;
  std::map<DeviceAddress, std::weak_ptr<Storage>> buffers_;
};

}  // namespace indium::core
