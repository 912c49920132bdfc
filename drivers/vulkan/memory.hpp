// Buffers, cut from a device's allocations.
#pragma once

#include <list>
#include <mutex>

#include "drivers/vulkan/device.hpp"

namespace indium::vulkan {

enum class MemoryKind : uint8_t {
  Device,
  Host,
  Upload,    // The GPU reads it quickly, and the host can write it.
  Mirrored,  // Device, and the host has pages of its own at the same address.
  Placed,    // Host, and the host has it at the same address.
};

// Of MemoryKind::Device.
uint64_t heap_size(const Adapter& adapter);
uint64_t largest_buffer(const Adapter& adapter);

// Thread-safe. It outlives its buffers, whose addresses are without Target::address_bias.
class Memory {
 public:
  explicit Memory(Device& device);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  bool has_high_addresses() const { return bias_ != 0; }
  std::unique_ptr<common::Buffer> allocate(MemoryKind kind, uint64_t size);
  std::unique_ptr<common::Buffer> import(std::byte* pages, uint64_t size);
  std::unique_ptr<common::Buffer> import(const pipe::ExternalMemory& memory);
  // What moves imported memory from its outside owner to our queue family, or back.
  VkBufferMemoryBarrier ownership_transfer(const common::Buffer& buffer, bool acquires) const;

 private:
  class Block;
  class Slice;
  using Blocks = std::list<Block>;

  Blocks make_block(MemoryKind kind, uint64_t size);

  Device& device_;
  uint64_t bias_ = 0;
  std::mutex mutex_;
  std::array<Blocks, static_cast<size_t>(MemoryKind::Placed) + 1> shared_;  // By kind.
};

}  // namespace indium::vulkan
