// Memory as one batch sees it: the buffers that were listed with it, and nothing else.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>

#include "tests/sim/core/memory.hpp"

namespace indium::sim::intel {

constexpr uint64_t address_mask = (uint64_t{1} << 48) - 1;

// Bits 63 to 48 repeat bit 47.
constexpr uint64_t canonical(uint64_t address) {
  return static_cast<uint64_t>(static_cast<int64_t>(address << 16) >> 16);
}

enum class Access { read, write, atomic };

constexpr uint32_t read_only_mapping = 1;

class Memory {
 public:
  explicit Memory(AddressSpace buffers) : buffers_(std::move(buffers)) {}

  // `what` names the access in an error.
  std::byte* at(uint64_t address, uint64_t size, Access access, const char* what) {
    const uint64_t offset = address - recent_.address;
    if (offset >= recent_.size || size > recent_.size - offset)
      return find(address, size, access, what);
    return recent_.host + offset;
  }
  // The range may span buffers.
  bool is_mapped(uint64_t address, uint64_t size) const;
  const AddressSpace& buffers() const { return buffers_; }

 private:
  std::byte* find(uint64_t address, uint64_t size, Access access, const char* what);

  AddressSpace buffers_;
  struct {
    uint64_t address = 0, size = 0;
    std::byte* host = nullptr;
  } recent_;  // a writable buffer
};

// Walkers with no stall between them run at the same time. This finds the bytes that they fight
// over. Threads with one ID take turns, which is what makes private memory safe.
class RaceDetector {
 public:
  void note(uint64_t address, unsigned size, Access access, unsigned walker, unsigned thread_id);

 private:
  struct User {
    uint16_t walker : 5 = 0;  // 0 for nobody
    uint16_t is_atomic : 1 = 0;
    uint16_t thread_id : 10 = 0;

    bool races_with(User other) const {
      return walker != 0 && walker != other.walker && thread_id != other.thread_id &&
             !(is_atomic && other.is_atomic);
    }
  };
  struct Byte {
    User writer, reader;
  };
  using Page = std::array<Byte, page_size>;

  Page* page(uint64_t number);

  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages_;
};

}  // namespace indium::sim::intel
