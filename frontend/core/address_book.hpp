#pragma once

#include <list>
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
  // While bounds are checked, the latest to be freed are held back so that a use of one shows.
  std::optional<Allocation> find_freed(const void* pointer) const;
  std::vector<std::shared_ptr<Storage>> all_usm() const;

  // Buffers whose device addresses the application knows, each listed once for each root device.
  void add_buffer(const Device& device, uint64_t address, const std::shared_ptr<Storage>& storage);
  void remove_buffer(const Device& device, uint64_t address);
  std::shared_ptr<Storage> find_buffer(const Device& device, uint64_t address) const;

 private:
  using DeviceAddress = std::pair<const Device*, uint64_t>;

  using Allocations = std::map<uint64_t, Allocation>;

  std::optional<Allocation> find_in(const Allocations& allocations, const void* pointer) const;
  void hold_back(Allocations::node_type allocation);

  mutable Mutex mutex_;
  Allocations allocations_;
  Allocations freed_;
  std::list<uint64_t> order_of_freeing_;
  uint64_t freed_bytes_ = 0;
  std::map<DeviceAddress, std::weak_ptr<Storage>> buffers_;
};

}  // namespace indium::core
