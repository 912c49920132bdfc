#pragma once

#include "drivers/amdgpu/commands.hpp"
#include "drivers/common/buffer_pool.hpp"

namespace indium::amdgpu {

// Turns work into submissions to the compute ring. Thread-safe.
class Ring {
 public:
  Ring(common::Gpu& gpu, Device& device, Generation generation)
      : device_(device), generation_(generation), pool_(gpu) {}

  std::unique_ptr<common::Submission> submit(const common::Work& work);

 private:
  Scratch plan_scratch(const common::Work& work) const;
  std::shared_ptr<common::Buffer> scratch_buffer(uint64_t size);

  Device& device_;
  Generation generation_;
  common::BufferPool pool_;
  std::mutex mutex_;
  // Submissions never overlap, so they can all use the same.
  std::shared_ptr<common::Buffer> scratch_;
  uint64_t scratch_size_ = 0;
};

}  // namespace indium::amdgpu
