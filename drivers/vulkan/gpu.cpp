// vulkan: any GPU that has a Vulkan driver.
#include <algorithm>

#include "drivers/common/exit_guard.hpp"
#include "drivers/common/render_node.hpp"
#include "drivers/vulkan/description.hpp"
#include "drivers/vulkan/manifests.hpp"
#include "drivers/vulkan/semaphore.hpp"
#include "util/debug.hpp"
#include "util/foreign_call.hpp"
#include "util/serial.hpp"
#include "util/system.hpp"

namespace indium::vulkan {
namespace {

class Gpu final : public common::Gpu {
 public:
  explicit Gpu(Adapter adapter)
      : adapter_(std::move(adapter)),
        target_(target_of(adapter_)),
        caps_(caps_of(adapter_, target_)) {}

  const pipe::Caps& caps() const override { return caps_; }
  Traits traits() const override {
    const uint32_t* most = adapter_.limits().maxComputeWorkGroupCount;
    return {.has_own_memory = is_discrete(adapter_) || caps_.host_pages == pipe::HostPages::None,
            .finds_host_addresses = true,
            .finds_device_addresses = true,
            .most_groups = {most[0], most[1], most[2]}};
  }

  bool is_lost() const override {
    const Open* open = open_;
    return open != nullptr && open->device.is_lost();
  }
  bool flushes_subnormals() const override { return caps_.flushes_float_subnormals; }

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc) override {
    const DriverCall call;
    Memory& memory = open(call).memory;
    if (desc.imported != nullptr) return memory.import(*desc.imported);
    if (desc.at_any_address) return memory.import(desc.pages, desc.size);
    if (desc.pages != nullptr)
      throw pipe::Error(pipe::Status::OutOfResources, "Vulkan cannot take a given address");
    if (desc.heap == common::Heap::Host)
      return memory.allocate(desc.at_shared_address ? MemoryKind::Placed : MemoryKind::Host,
                             desc.size);
    return memory.allocate(desc.at_shared_address ? MemoryKind::Mirrored : MemoryKind::Device,
                           desc.size);
  }

  void hand_over(const common::Buffer& buffer, bool acquires) override {
    const DriverCall call;
    Open& gpu = open(call);
    gpu.queue.transfer_ownership(gpu.memory.ownership_transfer(buffer, acquires));
  }

  std::shared_ptr<pipe::Semaphore> create_semaphore(std::optional<int> descriptor) override {
    return open(DriverCall()).semaphores.create(descriptor);
  }

  compiler::KernelRequest request(std::string kernel,
                                  const common::Variant& variant) const override {
    Target target = target_;
    target.high_addresses = open(DriverCall()).memory.has_high_addresses();
    target.variant = variant;
    return {std::move(kernel), "vulkan", to_text(target)};
  }

  std::unique_ptr<pipe::Shader> load(const abi::KernelInfo& kernel, util::Bytes code) override {
    const DriverCall call;
    Open& gpu = open(call);
    auto shader = std::make_unique<Shader>(gpu.device, gpu.memory, gpu.queue.layout(), kernel.name,
                                           util::decode<KernelCode>(code));
    // A specialised variant arrives in the background, and then no launch should wait for it.
    const abi::Extent3& size = shader->code().group_size;
    if (size[0] != 0 && size[0] * size[1] * size[2] <= shader->limits().max_group_size &&
        std::ranges::count(kernel.args, abi::ArgKind::LocalPointer, &abi::KernelArg::kind) == 0)
      shader->pipeline(size, kernel.local_size);
    return shader;
  }

  std::unique_ptr<common::Submission> submit(const common::Work& work) override {
    return open(DriverCall()).queue.submit(work);
  }

 private:
  struct Open {
    explicit Open(const Gpu& gpu)
        : device(gpu.adapter_, gpu),
          memory(device),
          queue(device, memory, gpu.target_.push_size),
          semaphores(device, queue) {}

    Device device;
    Memory memory;
    Queue queue;
    Semaphores semaphores;
  };

  // A program that only lists devices should not pay for this.
  Open& open(const DriverCall& call) const {
    call.check();
    if (Open* made = open_) return *made;
    const std::lock_guard lock(mutex_);
    if (open_ != nullptr) return *open_;
    const util::ForeignCall foreign;
    open_ = new Open(*this);
    watch_for_exit();
    return *open_;
  }

  const Adapter adapter_;
  const Target target_;
  const pipe::Caps caps_;
  mutable std::mutex mutex_;
  mutable std::atomic<Open*> open_ = nullptr;
};

void explain(std::string_view subject, std::string_view reason) {
  util::debug(util::Debug::Drivers, "vulkan: ", subject, ": ", reason);
}

constexpr const char* runs_on_cpu = "it runs on the CPU; name it in VK_DRIVER_FILES to use it";

// These would bring LLVM into the process for nothing.
const char* reason_to_leave_closed(std::string_view library) {
  constexpr uint16_t amd = 0x1002;
  const auto is = [&](std::string_view name) { return library.find(name) != library.npos; };
  if (drivers_are_chosen()) return nullptr;
  if (is("libvulkan_lvp") || is("swiftshader")) return runs_on_cpu;
  return is("libvulkan_radeon") && !common::has_render_node(amd) ? "there is no AMD GPU" : nullptr;
}

void add_screens(const Instance& instance, std::string_view origin, pipe::Screens& screens) {
  watch_for_exit();
  const auto handles =
      list_of<VkPhysicalDevice>(instance.vkEnumeratePhysicalDevices, instance.handle);
  if (handles.empty()) explain(origin, "it finds no GPU");
  for (VkPhysicalDevice handle : handles) {
    VkPhysicalDeviceProperties properties{};
    instance.vkGetPhysicalDeviceProperties(handle, &properties);
    try {
      if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && !drivers_are_chosen())
        explain(properties.deviceName, runs_on_cpu);
      else
        screens.push_back(common::create_screen(std::make_unique<Gpu>(Adapter(instance, handle))));
    } catch (const pipe::Error& error) {
      explain(properties.deviceName, error.what());
    }
  }
}

pipe::Screens probe() {
  prepare_for_exit();
  common::guard_exit_of_main_thread();
  pipe::Screens screens;
  if (util::count_setting("INDIUM_VULKAN_LOADER") == 1U) {
    add_screens(Instance::of_loader(), "the loader", screens);
    return screens;
  }
  const std::vector<std::string> libraries = find_driver_libraries();
  if (libraries.empty()) util::debug(util::Debug::Drivers, "vulkan: no Vulkan driver is installed");
  for (const std::string& library : libraries) {
    try {
      if (const char* reason = reason_to_leave_closed(library))
        explain(library, reason);
      else
        add_screens(Instance::of_driver(library), library, screens);
    } catch (const pipe::Error& error) {
      explain(library, error.what());
    }
  }
  return screens;
}

}  // namespace

extern const pipe::Driver driver{.name = "vulkan", .probe = probe};

}  // namespace indium::vulkan
