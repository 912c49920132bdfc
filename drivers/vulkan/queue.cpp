#include "drivers/vulkan/queue.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

#include "util/thread.hpp"

namespace indium::vulkan {
namespace {

using util::now_ns;

constexpr VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
// Waking from a wait in the kernel takes some tens of microseconds.
constexpr uint64_t spin_ns = 1'000'000;

VkPipelineLayout create_layout(Device& device, uint32_t push_size) {
  const VkPushConstantRange range{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = push_size};
  return device.create(device.vkCreatePipelineLayout,
                       {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                        .pushConstantRangeCount = 1,
                        .pPushConstantRanges = &range},
                       "create a pipeline layout");
}

VkCommandPool create_pool(Device& device) {
  return device.create(device.vkCreateCommandPool,
                       {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                        .queueFamilyIndex = device.adapter.queue_family},
                       "create a command pool");
}

VkSemaphore create_timeline(Device& device) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  return device.create(device.vkCreateSemaphore,
                       {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type},
                       "create a semaphore");
}

// A word may be partly in the launch block's padding, but never in both that and the fields.
std::vector<uint32_t> push_constants(const KernelCode& code, util::ByteView block,
                                     const DispatchFields& fields) {
  const util::ByteView after = std::as_bytes(std::span(&fields, 1));
  std::vector<uint32_t> words(code.pushed_words.size());
  for (size_t index = 0; index < words.size(); ++index) {
    const uint32_t source = code.pushed_words[index];
    std::memcpy(&words[index],
                source < block.size() ? &block[source] : &after[source - block.size()],
                sizeof words[index]);
  }
  return words;
}

}  // namespace

// One vkCmdDispatch.
struct Queue::Step {
  VkPipeline pipeline;
  std::vector<uint32_t> push_constants;
  abi::Extent3 groups;
  bool needs_barrier;
};

class Queue::Submission final : public common::Submission {
 public:
  explicit Submission(Queue& queue) : queue_(queue), device_(queue.device_) {}

  ~Submission() override {
    if (frame.empty() || device_.owner.is_inherited()) return;
    const std::lock_guard lock(queue_.mutex_);
    queue_.idle_frames_.splice(queue_.idle_frames_.begin(), frame);
  }

  bool wait(uint64_t timeout_ns) override {
    const DriverCall call;
    call.check();
    VkResult result = VK_SUCCESS;
    if (now_ns() - submitted_ns < spin_ns) {
      uint64_t ended = 0;
      result = device_.vkGetSemaphoreCounterValue(device_.handle, queue_.ended_, &ended);
      if (result == VK_SUCCESS && ended < number) result = VK_TIMEOUT;
    } else {
      const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                     .semaphoreCount = 1,
                                     .pSemaphores = &queue_.ended_,
                                     .pValues = &number};
      result = device_.vkWaitSemaphores(device_.handle, &info, timeout_ns);
    }
    if (result == VK_TIMEOUT) return false;
    device_.check(result, "finish the GPU's work");
    if (has_timestamps) read_timestamps();
    if (queue_.seen_ended_ < number) queue_.seen_ended_ = number;
    seen_ns_ = now_ns();
    return true;
  }

  // The work ran between its submission and the moment when its end was seen. Within those bounds
  // the time is counted on from the last submission's, so the two clocks cannot drift apart.
  common::Interval interval() override {
    if (!has_timestamps) return {submitted_ns, seen_ns_};
    const std::lock_guard lock(queue_.mutex_);
    const uint64_t duration = std::min(nanoseconds(ticks_[1] - ticks_[0]), seen_ns_ - submitted_ns);
    const uint64_t start_ns =
        std::clamp(queue_.anchor_ns_ + nanoseconds(ticks_[0] - queue_.anchor_ticks_), submitted_ns,
                   seen_ns_ - duration);
    queue_.anchor_ticks_ = ticks_[0];
    queue_.anchor_ns_ = start_ns;
    return {start_ns, start_ns + duration};
  }

  std::list<Frame> frame;
  uint64_t number = 0;
  uint64_t submitted_ns = 0;
  bool has_timestamps = false;
  std::vector<std::shared_ptr<common::Buffer>> buffers;

 private:
  // Some drivers tell of a reset only here.
  void read_timestamps() {
    const VkResult result = device_.vkGetQueryPoolResults(
        device_.handle, frame.front().timestamps, 0, ticks_.size(), sizeof ticks_, ticks_.data(),
        sizeof ticks_[0], VK_QUERY_RESULT_64_BIT);
    device_.check(result == VK_NOT_READY ? VK_ERROR_DEVICE_LOST : result, "finish the GPU's work");
  }

  uint64_t nanoseconds(uint64_t ticks) const {
    constexpr double longest = 0x1p62;
    const unsigned unused_bits = 64 - device_.adapter.timestamp_bits;
    const auto count = static_cast<double>(ticks << unused_bits >> unused_bits);
    return static_cast<uint64_t>(
        std::min(count * device_.adapter.limits().timestampPeriod, longest));
  }

  Queue& queue_;
  Device& device_;
  std::array<uint64_t, 2> ticks_{};
  uint64_t seen_ns_ = 0;
};

Queue::Queue(Device& device, Memory& memory, uint32_t push_size)
    : device_(device),
      memory_(memory),
      layout_(create_layout(device, push_size)),
      pool_(create_pool(device)),
      ended_(create_timeline(device)) {
  device.vkGetDeviceQueue(device.handle, device.adapter.queue_family, 0, &handle_);
}

std::shared_ptr<common::Buffer> Queue::scratch_buffer(uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (size > scratch_size_) {
    size = std::max(size, std::min(std::bit_ceil(size), device_.owner.caps().max_allocation));
    scratch_ = memory_.allocate(MemoryKind::Device, size);
    scratch_size_ = size;
  }
  return scratch_;
}

// The groups of a kernel with large private arrays take turns, a few at a time, in one buffer.
void Queue::plan(const common::Dispatch& dispatch, Submission& submission,
                 std::vector<Step>& steps) {
  const auto& shader = static_cast<const Shader&>(*dispatch.shader);
  const KernelCode& code = shader.code();
  const common::GridPart& part = dispatch.part;
  const abi::Extent3 size = code.skips_surplus
                                ? common::hidden_fields(dispatch.block).enqueued_local_size
                                : part.group_size;
  VkPipeline pipeline = shader.pipeline(size, dispatch.local_size);
  DispatchFields fields{.group_size = part.group_size, .constants = shader.constants()};

  uint64_t most_groups = part.groups();
  if (const uint64_t group_bytes = code.scratch_size * size[0] * size[1] * size[2]) {
    const pipe::Caps& caps = device_.owner.caps();
    if (group_bytes > caps.max_allocation)
      throw pipe::Error(pipe::Status::OutOfResources,
                        "a group's private memory is more than the GPU can allocate");
    const uint64_t budget = std::bit_floor(std::min(caps.global_memory / 32, caps.max_allocation));
    most_groups = std::clamp<uint64_t>(budget / group_bytes, 1, most_groups);
    fields.scratch =
        submission.buffers.emplace_back(scratch_buffer(most_groups * group_bytes))->address();
  }

  for (uint64_t taken = 0; taken < part.groups();) {
    const common::GroupBox box =
        common::next_groups({.group_count = part.group_count}, taken, most_groups);
    taken += box.groups();
    for (size_t axis = 0; axis < box.first.size(); ++axis)
      fields.first_group[axis] = part.first_group[axis] + box.first[axis];
    if (code.reads_launch_block) {
      const common::Buffer& copy = *submission.buffers.emplace_back(
          memory_.allocate(MemoryKind::Upload, dispatch.block.size() + sizeof fields));
      fields.launch_block = copy.address();
      std::memcpy(std::ranges::copy(dispatch.block, copy.host()).out, &fields, sizeof fields);
    }
    steps.push_back({pipeline, push_constants(code, dispatch.block, fields), box.count,
                     dispatch.needs_barrier || fields.scratch != 0});
  }
}

void Queue::make_idle_frame() {
  if (idle_frames_.empty()) idle_frames_.emplace_back();
  Frame& frame = idle_frames_.front();
  if (frame.commands == VK_NULL_HANDLE) {
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
    device_.check(device_.vkAllocateCommandBuffers(device_.handle, &info, &frame.commands),
                  "create a command buffer");
  }
  if (frame.timestamps == VK_NULL_HANDLE)
    frame.timestamps = device_.create(device_.vkCreateQueryPool,
                                      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                       .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                       .queryCount = 2},
                                      "create a query pool");
}

void Queue::begin(const Frame& frame) const {
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  device_.check(device_.vkBeginCommandBuffer(frame.commands, &info), "record commands");
}

void Queue::barrier(const Frame& frame, VkPipelineStageFlags stage, VkAccessFlags access) const {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = access};
  device_.vkCmdPipelineBarrier(frame.commands, compute, stage, 0, 1, &memory, 0, nullptr, 0,
                               nullptr);
}

// Vulkan does not order the memory accesses of two submissions, so each ends with a barrier.
void Queue::record(const Frame& frame, const std::vector<Step>& steps, bool timed) const {
  VkCommandBuffer commands = frame.commands;
  begin(frame);
  const auto write_time = [&](uint32_t query) {
    if (timed)
      device_.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, frame.timestamps,
                                  query);
  };
  if (timed) device_.vkCmdResetQueryPool(commands, frame.timestamps, 0, 2);
  VkPipeline bound = VK_NULL_HANDLE;
  for (const Step& step : steps) {
    const bool is_first = bound == VK_NULL_HANDLE;
    if (step.needs_barrier && !is_first) barrier(frame, compute, any_access);
    if (std::exchange(bound, step.pipeline) != step.pipeline)
      device_.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, bound);
    if (!step.push_constants.empty())
      device_.vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 std::span(step.push_constants).size_bytes(),
                                 step.push_constants.data());
    // lavapipe compiles a pipeline at its first dispatch, which is not the kernel's time.
    if (is_first && timed && device_.adapter.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE)
      device_.vkCmdDispatch(commands, 0, 0, 0);
    if (is_first) write_time(0);
    device_.vkCmdDispatch(commands, step.groups[0], step.groups[1], step.groups[2]);
  }
  write_time(1);
  barrier(frame, compute | VK_PIPELINE_STAGE_HOST_BIT,
          any_access | VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  device_.check(device_.vkEndCommandBuffer(commands), "record commands");
}

std::unique_ptr<common::Submission> Queue::submit(const common::Work& work) {
  if (device_.is_lost()) device_.check(VK_ERROR_DEVICE_LOST, "submit work");
  auto submission = std::make_unique<Submission>(*this);
  std::vector<Step> steps;
  for (const common::Dispatch& dispatch : work.dispatches) plan(dispatch, *submission, steps);

  const std::lock_guard lock(mutex_);
  make_idle_frame();
  // Timestamps cost microseconds. On an idle queue, the host's clock is good enough for pacing.
  submission->has_timestamps = work.is_profiled || seen_ended_ != submitted_;
  record(idle_frames_.front(), steps, submission->has_timestamps);
  send_idle_frame(*submission, VK_NULL_HANDLE);
  return submission;
}

void Queue::send_idle_frame(Submission& submission, VkSemaphore also_signals) {
  submission.number = submitted_ + 1;
  const VkSemaphore semaphores[] = {ended_, also_signals};
  const uint64_t values[] = {submission.number, 0};
  const uint32_t count = also_signals != VK_NULL_HANDLE ? 2 : 1;
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = count,
      .pSignalSemaphoreValues = values};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &idle_frames_.front().commands,
                          .signalSemaphoreCount = count,
                          .pSignalSemaphores = semaphores};
  submission.submitted_ns = now_ns();
  device_.check(device_.vkQueueSubmit(handle_, 1, &info, VK_NULL_HANDLE), "submit work");
  ++submitted_;
  submission.frame.splice(submission.frame.end(), idle_frames_, idle_frames_.begin());
}

void Queue::run_alone(const VkBufferMemoryBarrier* barrier, VkSemaphore signals) {
  Submission submission(*this);
  {
    const std::lock_guard lock(mutex_);
    make_idle_frame();
    const Frame& frame = idle_frames_.front();
    begin(frame);
    if (barrier != nullptr)
      device_.vkCmdPipelineBarrier(frame.commands, compute, compute, 0, 0, nullptr, 1, barrier, 0,
                                   nullptr);
    device_.check(device_.vkEndCommandBuffer(frame.commands), "record commands");
    send_idle_frame(submission, signals);
  }
  while (!submission.wait(20 * spin_ns)) std::this_thread::yield();
}

void Queue::transfer_ownership(const VkBufferMemoryBarrier& barrier) {
  run_alone(&barrier, VK_NULL_HANDLE);
}

void Queue::signal(VkSemaphore semaphore) { run_alone(nullptr, semaphore); }

}  // namespace indium::vulkan
