// The memory that a launch may use, object by object.
#pragma once

#include <map>
#include <mutex>

#include "frontend/core/address_book.hpp"
#include "nir-lite/abi/checks.hpp"

namespace indium::check {

struct Object {
  enum class Kind : uint8_t {
    Unknown,  // Such as the host's own memory.
    Null,
    Buffer,
    SubBuffer,
    Image,
    Svm,
    Usm,
    Local,
    Private,
    Constant,
    Global,
  };

  static Object of(const core::Allocation& allocation, bool is_freed);

  bool holds(uint64_t place, uint64_t bytes) const {
    return place - start <= size && bytes <= size - (place - start);
  }
  // "'a', a buffer of 4096 bytes"
  std::string text() const;

  Kind kind = Kind::Unknown;
  std::string name = {};
  uint64_t start = 0;  // A place.
  uint64_t size = 0;
  bool is_read_only = false;
  bool is_write_only = false;
  bool is_freed = false;
  abi::Extent3 texels{};
  // Empty where commands may share it while they run.
  std::weak_ptr<core::Storage> storage = {};
  uint64_t storage_offset = 0;
};

// Thread-safe. An object that it returns lives as long as it does.
class Objects {
 public:
  Objects(std::span<const Object> arguments, uint64_t program_globals,
          const core::AddressBook& addresses, const core::Device& device);

  // `site` is any of the kernel's. These are null for none.
  const Object* numbered(const abi::Site& site, uint32_t number);
  const Object* around(const abi::Site& site, uint64_t place);

 private:
  void read_variables(const abi::Site& site);
  const Object* allocation_around(uint64_t address);

  std::span<const Object> arguments_;
  const uint64_t program_globals_;
  const core::AddressBook& addresses_;
  const core::Device& device_;
  std::once_flag has_variables_;
  std::vector<Object> variables_;
  std::map<uint64_t, const Object*> placed_variables_;
  std::mutex mutex_;
  std::map<uint64_t, Object> allocations_;
};

// Whether an access to the host's memory would work, as far as the system can tell.
bool host_can_access(uint64_t address, uint64_t size, bool writes);

}  // namespace indium::check
