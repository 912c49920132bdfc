#pragma once

#include <deque>
#include <mutex>

#include "drivers/nvidia/cuda.hpp"

namespace indium::nvidia {

// Device memory. Freeing it may wait for all of the GPU's work, so some blocks are kept for the
// next request of their size. Thread-safe. The GPU must be current.
class BlockCache {
 public:
  // Throws pipe::Error.
  cuda::Address take(uint64_t size);
  void give_back(cuda::Address address, uint64_t size) noexcept;
  // For when memory has run out.
  void release_all();

 private:
  struct Block {
    cuda::Address address;
    uint64_t size;
  };

  void keep_at_most(size_t blocks, uint64_t bytes);

  std::mutex mutex_;
  std::deque<Block> idle_;  // The oldest first.
  uint64_t idle_bytes_ = 0;
};

}  // namespace indium::nvidia
