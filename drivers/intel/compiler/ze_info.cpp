// The .ze_info section. An unknown key may be a need, so it is refused rather than ignored.
#include <algorithm>

#include "drivers/intel/compiler/yaml.hpp"
#include "drivers/intel/compiler/zebin.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

constexpr uint32_t register_count = 128;

// Hints, statistics, and facts that ask nothing of this driver.
constexpr std::string_view harmless_keys[] = {
    "disable_mid_thread_preemption",
    "eu_thread_count",
    "has_4gb_buffers",
    "has_global_atomics",
    "has_no_stateless_write",
    "indirect_stateless_count",
    "offset_to_skip_set_ffid_gp",
    "private_size",
    "required_sub_group_size",
    "spill_size",
    "subgroup_independent_forward_progress",
    "thread_scheduling_mode",
};

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... need) {
  throw nir::Error(util::concat("IGC's code needs ", need..., ", which the intel driver lacks"));
}

void read_environment(const Yaml& environment, KernelCode& code) {
  for (const Yaml& entry : environment.children) {
    if (entry.key == "simd_size")
      code.simd_width = entry.number();
    else if (entry.key == "barrier_count" && entry.number() <= 1)
      code.has_barrier = entry.number() != 0;
    else if (entry.key == "slm_size")
      code.own_local_size = entry.number();
    else if (entry.key == "require_disable_eufusion")
      code.needs_unfused_units = entry.is_true();
    else if (entry.key == "grf_count" ? entry.number() > register_count
                                      : std::ranges::count(harmless_keys, entry.key) == 0)
      refuse(entry.key, ": ", entry.text);
  }
  if (code.simd_width != 8 && code.simd_width != 16 && code.simd_width != 32)
    refuse("simd_size: ", code.simd_width);
}

struct Source {
  uint32_t offset;
  uint32_t size;
};

// Nothing for bytes that stay zero.
std::optional<Source> source_of(const Yaml& argument, std::span<const uint32_t> sources,
                                uint32_t fields) {
  const std::string& type = argument["arg_type"].text;
  const auto field = [&](size_t offset, size_t size) {
    return Source{static_cast<uint32_t>(fields + offset), static_cast<uint32_t>(size)};
  };
  if (type == "global_id_offset") return std::nullopt;
  if (type == "local_size" || type == "enqueued_local_size")
    return field(offsetof(DispatchFields, group_size), sizeof DispatchFields::group_size);
  if (type == "private_base_stateless")
    return field(offsetof(DispatchFields, private_memory), sizeof(uint64_t));
  if (type == "const_base") return field(offsetof(DispatchFields, igc_constants), sizeof(uint64_t));
  if (type == "global_base")
    return field(offsetof(DispatchFields, igc_variables), sizeof(uint64_t));
  const uint32_t index = argument["arg_index"].number();
  const bool is_parameter =
      type == "arg_byvalue" || (type == "arg_bypointer" && argument["addrmode"].text == "slm");
  if (!is_parameter || index >= sources.size()) refuse("an argument of type ", type);
  return Source{sources[index], sizeof(uint64_t)};
}

void read_payload(const Yaml& kernel, std::span<const uint32_t> sources, uint32_t fields,
                  KernelCode& code) {
  for (const Yaml& argument : kernel["payload_arguments"].children) {
    const uint32_t offset = argument["offset"].number();
    const uint32_t size = argument["size"].number();
    const std::optional<Source> source = source_of(argument, sources, fields);
    if (uint64_t{offset} + size > uint64_t{register_count} * register_size ||
        (source && size > source->size))
      refuse("an argument of ", size, " bytes at ", offset);
    if (source) code.pushes.push_back({source->offset, offset, size});
    code.cross_thread_size = std::max(code.cross_thread_size, offset + size);
  }
  code.cross_thread_size = util::align_up(code.cross_thread_size, register_size);

  const uint32_t axis_size = util::align_up(code.simd_width * sizeof(uint16_t), register_size);
  for (const Yaml& argument : kernel["per_thread_payload_arguments"].children) {
    code.local_id_size = argument["size"].number();
    if (argument["arg_type"].text != "local_id" || argument["offset"].number() != 0 ||
        code.local_id_size % axis_size != 0 || code.local_id_size > 3 * axis_size)
      refuse(code.local_id_size, " bytes of ", argument["arg_type"].text, " for each thread");
  }
}

void read_memory_needs(const Yaml& buffers, KernelCode& code) {
  for (const Yaml& buffer : buffers.children) {
    const std::string& type = buffer["type"].text;
    const uint32_t size = buffer["size"].number();
    if (type == "scratch" && buffer["slot"].number() == 0)
      code.scratch_size = size;
    else if (type == "global" && buffer["usage"].text == "private_space")
      code.private_size =
          uint64_t{size} * (buffer["is_simt_thread"].is_true() ? code.simd_width : 1);
    else
      refuse("memory of type ", type, " for ", buffer["usage"].text);
  }
}

}  // namespace

void read_ze_info(std::string_view yaml, std::string_view name, std::span<const uint32_t> sources,
                  uint32_t launch_block_size, KernelCode& code) {
  const Yaml info = Yaml::parse(yaml);
  if (!info["version"].text.starts_with("1."))
    refuse("version '", info["version"].text, "' of its description");
  const std::vector<Yaml>& kernels = info["kernels"].children;
  const auto kernel =
      std::ranges::find_if(kernels, [&](const Yaml& each) { return each["name"].text == name; });
  if (kernel == kernels.end()) throw nir::Error("IGC's output lacks the kernel");
  if (!(*kernel)["binding_table_indices"].children.empty()) refuse("a binding table");
  read_environment((*kernel)["execution_env"], code);
  read_payload(*kernel, sources, launch_block_size, code);
  read_memory_needs((*kernel)["per_thread_memory_buffers"], code);
}

}  // namespace indium::intel
