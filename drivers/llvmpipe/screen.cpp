// llvmpipe: this machine's processor as a device.
#include "pipe/screen.hpp"

#include "compiler/ahead.hpp"
#include "drivers/llvmpipe/dma_buf.hpp"
#include "drivers/llvmpipe/machine.hpp"
#include "drivers/llvmpipe/pool.hpp"
#include "drivers/llvmpipe/shader.hpp"
#include "nir-lite/abi/image_formats.hpp"
#include "util/checks.hpp"
#include "util/hash.hpp"
#include "util/text.hpp"

namespace indium::llvmpipe {
namespace {

std::vector<uint32_t> sub_group_sizes(const Target& target) {
  std::vector<uint32_t> sizes = {target.default_sub_group_size()};
  for (const uint32_t size : {4, 8, 16, 32})
    if (size != sizes.front()) sizes.push_back(size);
  return sizes;
}

uint32_t slots_in(const NumaNode& node, SlotRange slots) {
  const uint32_t first = std::max(node.first_slot, slots.first);
  return std::max(std::min(node.first_slot + node.slots, slots.first + slots.count), first) - first;
}

// Null unless the slots are all in one node, of several.
const NumaNode* node_of(SlotRange slots) {
  for (const NumaNode& node : numa_nodes())
    if (slots_in(node, slots) == slots.count) return &node;
  return nullptr;
}

std::vector<uint32_t> slots_by_node(SlotRange slots) {
  std::vector<uint32_t> counts;
  for (const NumaNode& node : numa_nodes())
    if (const uint32_t count = slots_in(node, slots); count != 0 && count != slots.count)
      counts.push_back(count);
  return counts;
}

pipe::Caps describe(const Target& target, SlotRange slots) {
  const NumaNode* node = node_of(slots);
  const Machine& host = machine();
  const std::string name =
      util::concat("llvmpipe (", host.model, ", ", target.vector_bits, " bits)");
  return {
      .name = name,
      .is_cpu = true,
      .vendor_id = host.vendor_id,
      .uuid = util::hash(std::as_bytes(std::span(name))),
      .compute_units = slots.count,
      .node_units = slots_by_node(slots),
      .node = node != nullptr ? std::optional(node->number) : std::nullopt,
      .clock_mhz = host.clock_mhz,
      .vector_bits = target.vector_bits,
      .max_group_size = max_group_size,
      .sub_group_sizes = sub_group_sizes(target),
      .global_memory = host.memory,
      .max_allocation = host.memory / 2 / abi::max_alignment * abi::max_alignment,
      .local_memory = 1 << 20,
      .cache_size = host.cache_size,
      .cache_line = host.cache_line,
      .shares_host_memory = true,
      .imports_dma_bufs = true,
      .fp16 = true,
      .fp64 = true,
      .fused_multiply_add = target.has("fma") || target.has("neon"),
      .int64_atomics = true,
      .kernel_clock = true,
      .image_formats = {abi::linear_image_formats.begin(), abi::linear_image_formats.end()},
      .host_calls = true,
      .prints_through_host = true,
      .checks_kernels = util::checks() != 0,
      .partitions = true,
  };
}

class Screen final : public pipe::Screen {
 public:
  Screen(Target target, SlotRange slots)
      : target_(std::move(target)), slots_(slots), caps_(describe(target_, slots)) {}

  const pipe::Caps& caps() const override { return caps_; }
  uint64_t timestamp() const override { return now_ns(); }

  std::shared_ptr<pipe::Context> create_context() override {
    return std::make_shared<Stream>(slots_, node_of(slots_));
  }

  std::shared_ptr<pipe::Resource> create_resource(const pipe::ResourceDesc& desc) override {
    return llvmpipe::create_resource(desc);
  }

  std::shared_ptr<pipe::Resource> import_resource(const pipe::ExternalMemory& memory) override {
    return import_dma_buf(memory);
  }

  std::shared_ptr<pipe::Shader> create_shader(std::shared_ptr<const pipe::Program> program,
                                              size_t kernel) override {
    return std::make_shared<Shader>(std::move(program), kernel, target_);
  }

  void expect_shader(const std::shared_ptr<const pipe::Program>& program, size_t kernel) override {
    compiler::compile_ahead(program, Shader::first_request(*program, kernel, target_));
  }

  std::shared_ptr<pipe::Screen> partition(uint32_t first_unit, uint32_t units) override {
    if (units == 0 || units > slots_.count || first_unit > slots_.count - units)
      throw pipe::Error(pipe::Status::OutOfResources, "the device has no such compute units");
    return std::make_shared<Screen>(target_, SlotRange{slots_.first + first_unit, units});
  }

 private:
  Target target_;
  SlotRange slots_;
  pipe::Caps caps_;
};

pipe::Screens probe() {
  return {std::make_shared<Screen>(host_target(), SlotRange{0, machine().threads})};
}

}  // namespace

extern const pipe::Driver driver{.name = "llvmpipe", .probe = probe};

}  // namespace indium::llvmpipe
