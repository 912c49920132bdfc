// Buffer objects, and the GPU address spaces in which they appear.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace indium::sim {

constexpr uint64_t page_size = 4096;
// What memory and registers hold before their first write. It is a NaN as half, float and double.
constexpr uint32_t poison_word = 0xfff7fdad;

struct UserPages {
  uint64_t address;
  uint64_t size;
  bool read_only = false;
  bool anonymous_only = false;
};

// A memfd stands for a dma-buf.
struct DmaBuf {
  int descriptor;
};

// A simulator derives from this to keep more about a buffer.
class Buffer {
 public:
  // Zeroed pages of its own. The size is rounded up to pages.
  explicit Buffer(uint64_t size);
  // The process's pages. Refuses those that the kernel could not pin.
  explicit Buffer(const UserPages& pages);
  explicit Buffer(DmaBuf file);
  virtual ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }
  bool is_user_memory() const { return is_user_memory_; }

  // Of a large buffer only both ends are poisoned, so that the rest costs no memory.
  void poison();
  // False once the process has unmapped user pages. Ask before a job touches them.
  bool has_pages() const;
  // A further view of the pages, as mmap would give it. It outlives the buffer.
  void* map(void* address, uint64_t offset, uint64_t length, int protection, int flags) const;

 private:
  std::byte* data_;
  uint64_t size_;
  bool is_user_memory_;
};

struct Mapping {
  uint64_t address;
  uint64_t size;
  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0;
  uint32_t flags = 0;  // the simulator's own

  uint64_t end() const { return address + size; }
  std::byte* host(uint64_t at) const { return buffer->data() + offset + (at - address); }
};

class AddressSpace {
 public:
  // Refuses a range that is unaligned, in use or outside the buffer.
  void map(Mapping mapping);
  // Cuts the range out of whatever lies in it.
  void unmap(uint64_t address, uint64_t size);
  void unmap(const Buffer& buffer);

  const Mapping* find(uint64_t address) const;
  // The lowest mapping that overlaps the range.
  const Mapping* find(uint64_t address, uint64_t size) const;
  const std::map<uint64_t, Mapping>& mappings() const { return by_end_; }

 private:
  std::map<uint64_t, Mapping> by_end_;
};

}  // namespace indium::sim
