// The device's one queue, which runs lists of dispatches.
#pragma once

#include "drivers/vulkan/shader.hpp"

namespace indium::vulkan {

// Thread-safe. Failures throw pipe::Error.
class Queue {
 public:
  Queue(Device& device, Memory& memory, uint32_t push_size);

  // Every pipeline has this one, which holds only push constants.
  VkPipelineLayout layout() const { return layout_; }
  std::unique_ptr<common::Submission> submit(const common::Work& work);
  // These two return when they have run.
  void transfer_ownership(const VkBufferMemoryBarrier& barrier);
  void signal(VkSemaphore semaphore);

 private:
  // What one submission is recorded in and timed by.
  struct Frame {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkQueryPool timestamps = VK_NULL_HANDLE;
  };
  struct Step;
  class Submission;

  void plan(const common::Dispatch& dispatch, Submission& submission, std::vector<Step>& steps);
  std::shared_ptr<common::Buffer> scratch_buffer(uint64_t size);
  void make_idle_frame();
  void begin(const Frame& frame) const;
  void send_idle_frame(Submission& submission, VkSemaphore also_signals);
  void run_alone(const VkBufferMemoryBarrier* barrier, VkSemaphore signals);
  void record(const Frame& frame, const std::vector<Step>& steps, bool timed) const;
  void barrier(const Frame& frame, VkPipelineStageFlags stage, VkAccessFlags access) const;

  Device& device_;
  Memory& memory_;
  VkQueue handle_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_;
  VkCommandPool pool_;
  VkSemaphore ended_;  // It counts the submissions that have.

  std::atomic<uint64_t> seen_ended_ = 0;
  std::mutex mutex_;
  uint64_t submitted_ = 0;
  std::list<Frame> idle_frames_;
  std::shared_ptr<common::Buffer> scratch_;
  uint64_t scratch_size_ = 0;
  // A timestamp of the GPU's, and when that was for the host.
  uint64_t anchor_ticks_ = 0;
  uint64_t anchor_ns_ = 0;
};

}  // namespace indium::vulkan
