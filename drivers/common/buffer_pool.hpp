#pragma once

#include <map>
#include <mutex>

#include "drivers/common/gpu.hpp"

namespace indium::common {

// Recycles buffers in Heap::Host, which take several system calls to make. It must outlive them.
class BufferPool {
 public:
  explicit BufferPool(Gpu& gpu) : gpu_(gpu) {}

  // Of at least `size` bytes, with any contents. Keep it until the GPU is done with it.
  std::shared_ptr<Buffer> take(uint64_t size);

 private:
  void give_back(uint64_t size, std::unique_ptr<Buffer> buffer) noexcept;

  Gpu& gpu_;
  std::mutex mutex_;
  std::multimap<uint64_t, std::unique_ptr<Buffer>> idle_;  // By size.
  uint64_t idle_bytes_ = 0;
};

}  // namespace indium::common
