#include "drivers/vulkan/semaphore.hpp"

#include "drivers/common/descriptor.hpp"

namespace indium::vulkan {
namespace {

constexpr VkExternalSemaphoreHandleTypeFlagBits opaque =
    VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

}  // namespace

class Semaphores::Semaphore final : public pipe::Semaphore,
                                    public std::enable_shared_from_this<Semaphore> {
 public:
  Semaphore(Semaphores& owner, std::optional<int> descriptor)
      : owner_(owner), device_(owner.device_) {
    const VkExportSemaphoreCreateInfo exported{
        .sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, .handleTypes = opaque};
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     .pNext = descriptor ? nullptr : &exported};
    handle_ = {device_, device_.create(device_.vkCreateSemaphore, info, "create a semaphore"),
               device_.vkDestroySemaphore};
    const auto import = [&](int copy) {
      const VkImportSemaphoreFdInfoKHR source{
          .sType = VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
          .semaphore = handle_.get(),
          .handleType = opaque,
          .fd = copy};
      return device_.vkImportSemaphoreFdKHR(device_.handle, &source) == VK_SUCCESS;
    };
    if (descriptor && !common::give_copy_of(*descriptor, import))
      throw pipe::Error(pipe::Status::BadHandle, "the descriptor is no semaphore of this GPU's");
  }

  void signal() override {
    const DriverCall call;
    check_usable(call);
    owner_.queue_.signal(handle_.get());
  }

  std::function<void()> start_wait() override {
    const DriverCall call;
    check_usable(call);
    const auto fence = std::make_shared<Owned<VkFence>>(
        device_,
        device_.create(device_.vkCreateFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                       "create a fence"),
        device_.vkDestroyFence);
    std::function<void()> wait = [self = shared_from_this(), fence] {
      while (!self->has_signalled(fence->get())) {
      }
    };
    VkSemaphore semaphore = handle_.get();
    constexpr VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .waitSemaphoreCount = 1,
                            .pWaitSemaphores = &semaphore,
                            .pWaitDstStageMask = &stage,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &owner_.nothing_};
    const std::lock_guard lock(owner_.mutex_);
    device_.check(device_.vkQueueSubmit(owner_.waits_, 1, &info, fence->get()),
                  "wait for a semaphore");
    return wait;
  }

  int export_descriptor() override {
    const DriverCall call;
    check_usable(call);
    const VkSemaphoreGetFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
                                       .semaphore = handle_.get(),
                                       .handleType = opaque};
    int descriptor = -1;
    device_.check(device_.vkGetSemaphoreFdKHR(device_.handle, &info, &descriptor),
                  "export a semaphore");
    return descriptor;
  }

 private:
  void check_usable(const DriverCall& call) const {
    call.check();
    device_.owner.check_process();
  }

  // It gives up soon, since `exit` waits for calls that are under way.
  bool has_signalled(VkFence fence) const {
    constexpr uint64_t timeout_ns = 20'000'000;
    const DriverCall call;
    call.check();
    const VkResult result = device_.vkWaitForFences(device_.handle, 1, &fence, VK_TRUE, timeout_ns);
    device_.check(result, "wait for a semaphore");
    return result == VK_SUCCESS;
  }

  Semaphores& owner_;
  Device& device_;
  Owned<VkSemaphore> handle_;
};

Semaphores::Semaphores(Device& device, Queue& queue) : device_(device), queue_(queue) {}

void Semaphores::prepare_waits() {
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = device_.create(device_.vkCreateCommandPool,
                                    {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device_.adapter.queue_family},
                                    "create a command pool"),
      .commandBufferCount = 1};
  device_.check(device_.vkAllocateCommandBuffers(device_.handle, &one, &nothing_),
                "create a command buffer");
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  device_.check(device_.vkBeginCommandBuffer(nothing_, &begin), "record commands");
  device_.check(device_.vkEndCommandBuffer(nothing_), "record commands");
  device_.vkGetDeviceQueue(device_.handle, device_.adapter.queue_family, 1, &waits_);
}

std::shared_ptr<pipe::Semaphore> Semaphores::create(std::optional<int> descriptor) {
  if (const std::lock_guard lock(mutex_); waits_ == VK_NULL_HANDLE) prepare_waits();
  return std::make_shared<Semaphore>(*this, descriptor);
}

}  // namespace indium::vulkan
