// nvidia: NVIDIA's GPUs, through the CUDA driver API.
#include "pipe/screen.hpp"

#include "drivers/common/exit_guard.hpp"
#include "drivers/common/shader.hpp"
#include "drivers/common/stream.hpp"
#include "drivers/nvidia/abi.hpp"
#include "drivers/nvidia/channel.hpp"
#include "drivers/nvidia/image_view.hpp"
#include "drivers/nvidia/memory.hpp"
#include "drivers/nvidia/semaphore.hpp"
#include "drivers/nvidia/shader.hpp"
#include "nir-lite/abi/image_formats.hpp"
#include "util/debug.hpp"

namespace indium::nvidia {
namespace {

using cuda::api;
using cuda::check;
using cuda::DeviceAttribute;

// CUDA takes some hundreds of megabytes for itself, and more on a larger GPU.
uint64_t largest_allocation(uint64_t memory) {
  constexpr uint64_t page = 2 << 20;
  const uint64_t reserve = std::min(memory / 2, (uint64_t{512} << 20) + memory / 64);
  return (memory - reserve) / page * page;
}

pipe::Caps describe(const Gpu& gpu) {
  char name[256] = "";
  check(api().device_name(name, sizeof name - 1, gpu.device()), "query the GPU");
  size_t memory = 0;
  check(api().device_memory(&memory, gpu.device()), "query the GPU");
  pipe::Caps caps{
      .name = util::concat("nvidia (", name, ')'),
      .vendor_id = 0x10de,
      .compute_units = gpu.attribute(DeviceAttribute::Multiprocessors),
      .clock_mhz = gpu.attribute(DeviceAttribute::ClockKilohertz) / 1000,
      .max_group_size = gpu.attribute(DeviceAttribute::MaxThreads),
      .max_group_depth = gpu.attribute(DeviceAttribute::MaxBlockDepth),
      .sub_group_sizes = common::sub_group_sizes(warp_size),
      .sub_groups_progress_independently = true,
      .global_memory = memory,
      .max_allocation = largest_allocation(memory),
      .local_memory = gpu.attribute(DeviceAttribute::MaxSharedMemory),
      .local_memory_is_dedicated = true,
      .cache_size = gpu.attribute(DeviceAttribute::CacheSize),
      .cache_line = 128,
      .shares_addresses = gpu.attribute(DeviceAttribute::ManagesVirtualMemory) != 0,
      .imports_opaque_memory = true,
      .imports_semaphores = true,
      .fp16 = true,
      .fp64 = true,
      .fused_multiply_add = true,
      .int64_atomics = true,
      .kernel_clock = true,
      .image_formats = {abi::linear_image_formats.begin(), abi::linear_image_formats.end()},
  };
  check(api().device_uuid(caps.uuid.data(), gpu.device()), "query the GPU");
  return caps;
}

class Screen final : public pipe::Screen, private common::ShaderLoader {
 public:
  explicit Screen(cuda::Device device) : gpu_(device), staging_(gpu_), caps_(describe(gpu_)) {}

  const pipe::Caps& caps() const override { return caps_; }
  uint64_t timestamp() const override { return now_ns(); }
  bool is_available() const override { return !cuda::has_failed(); }

  std::shared_ptr<pipe::Context> create_context() override {
    return common::Stream::open(create_channel(gpu_, staging_));
  }

  std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) override {
    return nvidia::create_resource(gpu_, staging_, blocks_, desc);
  }

  std::shared_ptr<pipe::Resource> import_resource(const pipe::ExternalMemory& memory) override {
    return nvidia::import_resource(gpu_, staging_, blocks_, memory);
  }

  std::shared_ptr<pipe::Semaphore> import_semaphore(int descriptor) override {
    return nvidia::import_semaphore(gpu_, descriptor);
  }

  std::shared_ptr<pipe::Shader> create_shader(std::shared_ptr<const pipe::Program> program,
                                              size_t kernel) override {
    common::ShaderLoader& loader = *this;
    return std::make_shared<common::Shader>(loader, std::move(program), kernel);
  }

  std::shared_ptr<pipe::ImageView> create_image_view(
      const std::shared_ptr<pipe::Resource>& resource, abi::ImageKind kind,
      const abi::ImageDescriptor& image) override {
    return nvidia::create_image_view(gpu_, resource, kind, image);
  }

 private:
  compiler::KernelRequest request(std::string kernel,
                                  const common::Variant& variant) const override {
    return {std::move(kernel), "nvidia", to_text({chip_, variant})};
  }

  std::unique_ptr<pipe::Shader> load(const abi::KernelInfo& kernel, util::Bytes code) override {
    return std::make_unique<Shader>(gpu_, kernel, code);
  }

  Gpu gpu_;
  const std::string chip_ = util::concat("sm_", gpu_.architecture());
  Staging staging_;
  BlockCache blocks_;
  pipe::Caps caps_;
};

pipe::Screens probe() {
  check(api().init(0), "start CUDA");
  int count = 0;
  check(api().device_count(&count), "count the GPUs");
  common::guard_exit_of_main_thread();
  pipe::Screens screens;
  for (int index = 0; index < count; ++index) {
    cuda::Device device = 0;
    check(api().device_at(&device, index), "query the GPU");
    if (Gpu(device).architecture() >= oldest_architecture)
      screens.push_back(std::make_shared<Screen>(device));
    else
      util::debug(util::Debug::Drivers, "nvidia: GPU ", index, " is older than sm_",
                  oldest_architecture, "; try NVIDIA's own OpenCL driver");
  }
  return screens;
}

}  // namespace

extern const pipe::Driver driver{.name = "nvidia", .probe = probe};

}  // namespace indium::nvidia
