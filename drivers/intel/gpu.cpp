// intel: the integrated graphics of Gen9 to Gen12LP, through the kernel's i915.
#include <dirent.h>

#include <algorithm>
#include <bit>

#include "drivers/common/compile.hpp"
#include "drivers/intel/engine.hpp"
#include "drivers/intel/igc/installation.hpp"
#include "drivers/intel/shader.hpp"
#include "nir-lite/abi/image_formats.hpp"
#include "util/serial.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

constexpr uint16_t vendor_id = 0x8086;

// A group of any kernel must fit a subslice and GPGPU_WALKER, so this reckons with the least width.
uint32_t largest_group(const Topology& topology) {
  constexpr uint32_t most_threads = 64;
  constexpr uint32_t least_width = 8;
  return std::bit_floor(std::min(topology.smallest_subslice * threads_per_unit, most_threads)) *
         least_width;
}

// It is a property of the primary node that belongs to the same device.
uint32_t clock_mhz(std::string_view node_path) {
  const std::string nodes =
      util::concat("/sys/class/drm", node_path.substr(node_path.rfind('/')), "/device/drm/");
  DIR* directory = opendir(nodes.c_str());
  if (directory == nullptr) return 0;
  std::string text;
  for (const dirent* entry; text.empty() && (entry = readdir(directory)) != nullptr;)
    text = util::read_system_file(util::concat(nodes, entry->d_name, "/gt_max_freq_mhz"));
  closedir(directory);
  return static_cast<uint32_t>(util::parse_count(text).value_or(0));
}

// As Mesa's Vulkan driver makes it, since clients pair devices by it.
std::array<uint8_t, 16> uuid_of(const common::RenderNode& node) {
  const auto [domain, bus, device, function] = node.pci_address;
  const auto pair = [](uint32_t low, uint32_t high) {
    return static_cast<uint16_t>(low | high << 8);
  };
  return std::bit_cast<std::array<uint8_t, 16>>(
      std::array<uint16_t, 8>{vendor_id, node.device_id, node.revision,
                              static_cast<uint16_t>(domain), pair(bus, device), pair(function, 0)});
}

pipe::Caps describe(const common::RenderNode& node, const Chip& chip, const Topology& topology) {
  const bool is_gen9 = chip.generation == Generation::Gen9;
  // What the GPU uses cannot be swapped out meanwhile.
  const uint64_t memory = sysconf(_SC_PHYS_PAGES) / 4 * 3 * common::page_size();
  return {
      .name = util::concat("intel (", chip.name, ", ", topology.units, " EUs)"),
      .vendor_id = vendor_id,
      .uuid = uuid_of(node),
      .pci_address = node.pci_address,
      .compute_units = topology.units,
      .clock_mhz = clock_mhz(node.path),
      .max_group_size = largest_group(topology),
      .sub_group_sizes = {default_sub_group_size, 8, 32},
      .global_memory = memory,
      .max_allocation = memory / 2,
      .local_memory = local_memory_size,
      .local_memory_is_dedicated = true,
      .cache_size = is_gen9 ? 384U << 10 : 1920U << 10,  // The least L3 of the generation.
      .cache_line = 64,
      .shares_addresses = true,
      .wraps_host_memory = true,
      .imports_dma_bufs = true,
      .fp16 = true,
      .fp64 = is_gen9,
      .fused_multiply_add = true,
      .int64_atomics = true,
      .image_formats = {abi::linear_image_formats.begin(), abi::linear_image_formats.end()},
  };
}

std::unique_ptr<KernelDriver> open_kernel_driver(common::RenderNode& node, const common::Gpu& gpu) {
  if (node.kernel_driver == "i915") return open_i915(std::move(node.file), gpu);
  throw pipe::Error(pipe::Status::DeviceLost,
                    util::concat("its kernel driver is ", node.kernel_driver, ", not i915"));
}

class Gpu final : public common::Gpu {
 public:
  explicit Gpu(common::RenderNode node)
      : chip_(identify_chip(node.device_id)),
        target_{.device = chip_.ocloc_name,
                .revision = node.revision,
                .igc = find_igc(chip_.ocloc_name).stamp},
        kernel_(open_kernel_driver(node, *this)),
        topology_(kernel_->topology()),
        caps_(describe(node, chip_, topology_)),
        engine_(*this, *kernel_, chip_, topology_) {}

  const pipe::Caps& caps() const override { return caps_; }
  Traits traits() const override { return {.has_own_memory = false}; }
  bool is_lost() const override { return kernel_->is_lost(); }

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc) override {
    return kernel_->allocate(desc);
  }

  compiler::KernelRequest request(std::string kernel,
                                  const common::Variant& variant) const override {
    Target target = target_;
    target.variant = variant;
    return {std::move(kernel), "intel", to_text(target)};
  }

  std::unique_ptr<pipe::Shader> load(const abi::KernelInfo& /*kernel*/, util::Bytes code) override {
    return std::make_unique<Shader>(*this, util::decode<KernelCode>(code),
                                    private_size_limit(chip_, topology_));
  }

  std::unique_ptr<common::Submission> submit(const common::Work& work) override {
    return engine_.submit(work);
  }

 private:
  const Chip& chip_;
  const Target target_;
  const std::unique_ptr<KernelDriver> kernel_;
  const Topology topology_;
  const pipe::Caps caps_;
  Engine engine_;
};

pipe::Screens probe() {
  return common::probe_render_nodes("intel", vendor_id, [](common::RenderNode node) {
    return common::create_screen(std::make_unique<Gpu>(std::move(node)));
  });
}

}  // namespace

extern const pipe::Driver driver{.name = "intel", .probe = probe};

}  // namespace indium::intel
