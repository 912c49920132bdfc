#include "tests/sim/intel/i915_info.hpp"

#include <cstring>

#include "tests/sim/core/client.hpp"
#include "tests/sim/intel/engine.hpp"
#include "util/bytes.hpp"

namespace indium::sim::intel {
namespace {

int64_t parameter(const Chip& chip, int name) {
  switch (name) {
    case I915_PARAM_CHIPSET_ID: return chip.device_id;
    case I915_PARAM_REVISION: return chip.revision;
    case I915_PARAM_SLICE_MASK: return 1;
    case I915_PARAM_SUBSLICE_MASK: return chip.subslice_mask;
    case I915_PARAM_SUBSLICE_TOTAL: return chip.subslices();
    case I915_PARAM_EU_TOTAL: return chip.eus();
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return chip.timestamp_frequency;
    case I915_PARAM_MMAP_GTT_VERSION: return 4;
    case I915_PARAM_HAS_ALIASING_PPGTT: return I915_GEM_PPGTT_FULL;
    case I915_PARAM_HAS_SCHEDULER:
      return I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
             I915_SCHEDULER_CAP_PREEMPTION;
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL: return 0;
    case I915_PARAM_MMAP_VERSION:
    case I915_PARAM_HAS_LLC:
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_HAS_GPU_RESET:
    case I915_PARAM_HAS_CONTEXT_ISOLATION:
    case I915_PARAM_HAS_USERPTR_PROBE:
    case I915_PARAM_HAS_EXEC_SOFTPIN:
    case I915_PARAM_HAS_EXEC_NO_RELOC:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY: return 1;
    default: refuse(EINVAL, "unknown parameter ", name);
  }
}

template <typename T>
void append(util::Bytes& bytes, const T& value, size_t size = sizeof(T)) {
  const auto* first = reinterpret_cast<const std::byte*>(&value);
  bytes.insert(bytes.end(), first, first + size);
}

util::Bytes topology(const Chip& chip) {
  drm_i915_query_topology_info header = {};
  header.max_slices = 1;
  header.max_subslices = chip.subslice_places();
  header.max_eus_per_subslice = chip.eus_per_subslice;
  header.subslice_offset = header.subslice_stride = 1;
  header.eu_offset = 2;
  header.eu_stride = chip.eus_per_subslice / 8;
  util::Bytes bytes;
  append(bytes, header);
  append(bytes, uint8_t{1});
  append(bytes, chip.subslice_mask);
  for (unsigned subslice = 0; subslice < header.max_subslices; ++subslice)
    append(bytes, chip.subslice_mask >> subslice & 1 ? ~0u : 0u, header.eu_stride);
  return bytes;
}

// A count, three reserved dwords, and the only entry.
template <typename T>
util::Bytes list_of(const T& entry) {
  util::Bytes bytes;
  append(bytes, std::array<uint32_t, 4>{1});
  append(bytes, entry);
  return bytes;
}

util::Bytes answer(const Chip& chip, uint64_t id) {
  constexpr uint64_t memory_size = uint64_t{8} << 30;
  switch (id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO: return topology(chip);
    case DRM_I915_QUERY_ENGINE_INFO:
      return list_of(drm_i915_engine_info{.engine = {I915_ENGINE_CLASS_RENDER, 0}});
    case DRM_I915_QUERY_MEMORY_REGIONS:
      return list_of(drm_i915_memory_region_info{.region = {I915_MEMORY_CLASS_SYSTEM, 0},
                                                 .probed_size = memory_size,
                                                 .unallocated_size = memory_size});
    default: return {};
  }
}

}  // namespace

void get_parameter(const Chip& chip, const drm_i915_getparam& request) {
  user_array<int>(reinterpret_cast<uint64_t>(request.value), 1)[0] =
      static_cast<int>(parameter(chip, request.param));
}

void query(const Chip& chip, const drm_i915_query& request) {
  for (auto& item : user_array<drm_i915_query_item>(request.items_ptr, request.num_items)) {
    const util::Bytes bytes = answer(chip, item.query_id);
    const auto size = static_cast<int32_t>(bytes.size());
    const bool is_valid = size != 0 && (item.length == 0 || item.length >= size);
    if (is_valid && item.length != 0)
      std::memcpy(user_array<std::byte>(item.data_ptr, size).data(), bytes.data(), size);
    item.length = is_valid ? size : -EINVAL;
  }
}

void read_register(const Chip& chip, drm_i915_reg_read& request) {
  if ((request.offset & ~uint64_t{I915_REG_READ_8B_WA}) != 0x2358)
    refuse(EINVAL, "only the timestamp can be read");
  request.val = timestamp(chip);
}

}  // namespace indium::sim::intel
