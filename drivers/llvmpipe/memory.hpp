// Host memory for buffers, and for kernels' local and private variables.
#pragma once

#include <cstdlib>
#include <memory>

#include "pipe/resource.hpp"

namespace indium::llvmpipe {

// Uninitialised, and on huge pages when it is big.
class Allocation {
 public:
  Allocation() = default;
  // Throws pipe::Error.
  Allocation(uint64_t size, uint64_t alignment, std::optional<uint32_t> node = {});

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }

 private:
  struct Free {
    uint64_t mapped_size;  // 0 if malloc gave it.
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Free> block_{nullptr, Free{0}};
  std::byte* data_ = nullptr;
  uint64_t size_ = 0;
};

// Memory that one thread reuses from job to job.
class Scratch {
 public:
  // At least `size` bytes, whose contents are undefined. Throws pipe::Error.
  std::byte* reserve(uint64_t size);
  // Returns to the system what is too big to keep for the next job.
  void trim();

 private:
  Allocation memory_;
};

std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc);

}  // namespace indium::llvmpipe
