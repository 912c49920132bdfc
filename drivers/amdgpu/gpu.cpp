// amdgpu: AMD's GPUs, through the kernel driver of that name.
#include "drivers/amdgpu/chips.hpp"
#include "drivers/amdgpu/ring.hpp"
#include "drivers/common/compile.hpp"
#include "nir-lite/abi/image_formats.hpp"
#include "util/serial.hpp"
#include "util/text.hpp"

namespace indium::amdgpu {
namespace {

constexpr uint16_t vendor_id = 0x1002;

class Gpu final : public common::Gpu {
 public:
  explicit Gpu(const common::RenderNode& node)
      : device_(node, *this),
        chip_(identify_chip(device_.info().family, device_.info().external_rev)),
        generation_(*generation_of(chip_.processor)),
        caps_(describe(node)),
        ring_(*this, device_, generation_) {}

  const pipe::Caps& caps() const override { return caps_; }
  Traits traits() const override {
    return {.has_own_memory = device_.has_own_memory(),
            .finds_host_addresses = true,
            .most_groups = {UINT32_MAX, UINT16_MAX, UINT16_MAX}};
  }

  bool is_lost() const override { return device_.is_lost(); }

  std::unique_ptr<common::Buffer> allocate(const common::BufferDesc& desc) override {
    return device_.allocate(desc);
  }

  compiler::KernelRequest request(std::string kernel,
                                  const common::Variant& variant) const override {
    return {std::move(kernel), "amdgpu", to_text({std::string(chip_.processor), variant})};
  }

  std::unique_ptr<pipe::Shader> load(const abi::KernelInfo& kernel, util::Bytes code) override {
    return std::make_unique<Shader>(device_, util::decode<KernelCode>(code), wave_size(generation_),
                                    kernel.sub_group_size(wave_size(generation_)));
  }

  std::unique_ptr<common::Submission> submit(const common::Work& work) override {
    return ring_.submit(work);
  }

 private:
  pipe::Caps describe(const common::RenderNode& node) const {
    constexpr uint64_t cache_block_size = 256 << 10;  // Half of this on the smallest chips.
    const drm_amdgpu_info_device& info = device_.info();
    return {
        // Clients take "gfx" in a name for a promise of AMD's compiler, with its inline assembly.
        .name = util::concat("amdgpu (", device_.marketing_name(), ", ", chip_.name, ')'),
        .vendor_id = vendor_id,
        .uuid = node.uuid,
        .pci_address = node.pci_address,
        .compute_units = info.cu_active_number,
        .clock_mhz = static_cast<uint32_t>(info.max_engine_clock / 1000),
        .max_group_size = largest_group,
        .sub_group_sizes = common::sub_group_sizes(wave_size(generation_)),
        .sub_groups_progress_independently = true,
        .global_memory = device_.heap().usable_heap_size,
        .max_allocation = device_.heap().max_allocation,
        .local_memory = 64 << 10,
        .local_memory_is_dedicated = true,
        .cache_size = info.num_tcc_blocks * cache_block_size,
        .cache_line = generation_ == Generation::Gfx9 ? 64U : 128U,
        .shares_addresses = true,
        .imports_dma_bufs = true,
        .fp16 = true,
        .fp64 = true,
        .fused_multiply_add = true,
        .int64_atomics = true,
        .kernel_clock = true,
        .image_formats = {abi::linear_image_formats.begin(), abi::linear_image_formats.end()},
    };
  }

  Device device_;
  Chip chip_;
  Generation generation_;
  pipe::Caps caps_;
  Ring ring_;
};

pipe::Screens probe() {
  return common::probe_render_nodes("amdgpu", vendor_id, [](const common::RenderNode& node) {
    return common::create_screen(std::make_unique<Gpu>(node));
  });
}

}  // namespace

extern const pipe::Driver driver{.name = "amdgpu", .probe = probe};

}  // namespace indium::amdgpu
