#pragma once

#include <mutex>

#include "drivers/common/buffer_pool.hpp"
#include "drivers/intel/kernel_driver.hpp"

namespace indium::intel {

// Turns work into batches for the render engine, and finds the memory that they need.
class Engine {
 public:
  Engine(common::Gpu& gpu, KernelDriver& kernel, const Chip& chip, const Topology& topology)
      : kernel_(kernel), chip_(chip), topology_(topology), pool_(gpu) {}

  std::unique_ptr<common::Submission> submit(const common::Work& work);

 private:
  std::shared_ptr<common::Buffer> thread_memory(uint64_t size);

  KernelDriver& kernel_;
  const Chip& chip_;
  const Topology topology_;
  common::BufferPool pool_;

  std::mutex mutex_;
  bool has_submitted_ = false;
  // Batches run one after the other, so they can share their scratch and private memory.
  std::weak_ptr<common::Buffer> thread_memory_;
  uint64_t thread_memory_size_ = 0;
  std::shared_ptr<common::Buffer> kept_thread_memory_;  // Unless it is large.
};

}  // namespace indium::intel
