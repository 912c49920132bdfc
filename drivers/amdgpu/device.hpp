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
  // An APU has too if the firmware has set aside more for it than the kernel lends it.
  bool has_own_memory() const {
    return (info_.ids_flags & AMDGPU_IDS_FLAGS_FUSION) == 0 ||
           memory_.vram.usable_heap_size > memory_.gtt.usable_heap_size;
  }
  // Where Heap::Device is.
  const drm_amdgpu_heap_info& heap() const { return has_own_memory() ? memory_.vram : memory_.gtt; }
  std::string marketing_name() const;

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc);
  // In the GPU's memory, and the host can write it.
  std::unique_ptr<common::Buffer> allocate_code(uint64_t size);

  // Runs the first `size` bytes of `commands` on the compute ring.
  amdgpu_cs_fence submit(const common::Buffer& commands, uint64_t size,
                         std::vector<const common::Buffer*> others);
  // Whether the submission has left the ring.
  bool wait(amdgpu_cs_fence submission, uint64_t timeout_ns);
  // For a submission that has left the ring without reaching its end.
  [[noreturn]] void report_dropped(amdgpu_context_handle context);
  bool is_lost() const { return loss_ != nullptr; }

  uint64_t read_clock() const;
  uint64_t nanoseconds(uint64_t ticks) const;

 private:
  class Buffer;
  // The kernel's drm_amdgpu_info_gpuvm_fault, which older headers lack.
  struct PageFault {
    uint64_t address = 0;
    uint32_t status = 0;
    uint32_t hub = 0;

    bool operator==(const PageFault&) const = default;
  };
  struct Close {
    void operator()(amdgpu_device_handle device) const;
  };

  template <typename Answer>
  Answer query(unsigned id) const;
  uint64_t alignment_for(uint64_t size) const;
  amdgpu_context_handle context();
  void check_for_loss(amdgpu_context_handle context, int result);
  void check_for_fault();

  const common::Gpu& owner_;
  std::unique_ptr<amdgpu_device, Close> handle_;
  drm_amdgpu_info_device info_{};
  drm_amdgpu_memory_info memory_{};
  std::mutex mutex_;
  amdgpu_context_handle context_ = nullptr;  // Made when it is needed, and never freed.
  std::atomic<const char*> loss_ = nullptr;  // Why nothing more can run.
  PageFault last_fault_;
};

}  // namespace indium::amdgpu
