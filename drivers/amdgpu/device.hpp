// The kernel's side of one GPU, through libdrm_amdgpu.
#pragma once

#include <amdgpu.h>
#include <amdgpu_drm.h>

#include <atomic>
#include <mutex>

#include "drivers/common/gpu.hpp"
#include "drivers/common/render_node.hpp"

namespace indium::amdgpu {

// Thread-safe. Failures throw pipe::Error.
class Device {
 public:
  // `owner` tells whether this process may free anything.
  Device(const common::RenderNode& node, const common::Gpu& owner);

  const drm_amdgpu_info_device& info() const { return info_; }
  bool is_integrated() const { return (info_.ids_flags & AMDGPU_IDS_FLAGS_FUSION) != 0; }
  // Where Heap::Device is.
  const drm_amdgpu_heap_info& heap() const { return is_integrated() ? memory_.gtt : memory_.vram; }
  std::string marketing_name() const;

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc);
  // In the GPU's memory, and the host can write it.
  std::unique_ptr<common::Buffer> allocate_code(uint64_t size);

  // Runs the first `size` bytes of `commands` on the compute ring. Returns a number to wait for.
  uint64_t submit(const common::Buffer& commands, uint64_t size,
                  std::vector<const common::Buffer*> others);
  void wait(uint64_t submission);

  uint64_t read_clock() const;
  uint64_t nanoseconds(uint64_t ticks) const;

 private:
  class Buffer;
  struct Close {
    void operator()(amdgpu_device_handle device) const;
  };

  template <typename Answer>
  Answer query(unsigned id) const;
  uint64_t alignment_for(uint64_t size) const;
  amdgpu_context_handle context();
  void check_for_reset();

  const common::Gpu& owner_;
  std::unique_ptr<amdgpu_device, Close> handle_;
  drm_amdgpu_info_device info_{};
  drm_amdgpu_memory_info memory_{};
  std::mutex mutex_;
  amdgpu_context_handle context_ = nullptr;  // Made on first use, and never freed.
  std::atomic<bool> is_lost_ = false;
};

}  // namespace indium::amdgpu
