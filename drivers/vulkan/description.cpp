#include "drivers/vulkan/description.hpp"

#include <algorithm>
#include <thread>

#include "drivers/common/gpu.hpp"
#include "drivers/vulkan/memory.hpp"
#include "nir-lite/abi/image_formats.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::vulkan {
namespace {

// What Vulkan does not promise. A driver that is not listed is taken to do none of it.
struct Habits {
  bool fuses_floats = false;  // And halves.
  bool fuses_doubles = false;
  bool keeps_double_subnormals = false;
  bool exact_64 = false;
  bool close_exp2 = false;
  bool quiet_min = false;
  bool needs_rounding_mode = true;  // For floats to round to nearest.
  bool unrolls = true;
  bool idiom_faults = false;
  bool lane_faults = false;
  bool merge_faults = false;
  bool zero_faults = true;
  bool lockstep = false;
  bool barriers_ignore_ended = false;
  uint32_t sub_group_size = 32;  // The best, where there is a choice.
  uint32_t private_size = Target().private_size;
};

Habits habits_of(const Adapter& adapter) {
  switch (adapter.v12.driverID) {
    case VK_DRIVER_ID_NVIDIA_PROPRIETARY:
      return {.fuses_floats = true,
              .fuses_doubles = true,
              .keeps_double_subnormals = true,
              .exact_64 = true,
              .close_exp2 = true,
              .quiet_min = true,
              // With the mode, even a relaxed division or root becomes a slow, exact one.
              .needs_rounding_mode = false,
              .idiom_faults = true,
              .zero_faults = false,
              .barriers_ignore_ended = true};
    case VK_DRIVER_ID_MESA_RADV:
      // It splits a float's fma before RDNA2, which is the first to have this extension.
      return {.fuses_floats = adapter.has(VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME),
              .fuses_doubles = true,
              .close_exp2 = true,
              .lane_faults = true,
              .barriers_ignore_ended = true};
    case VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA:
      return {.fuses_floats = true, .fuses_doubles = true, .sub_group_size = 16};
    case VK_DRIVER_ID_MESA_LLVMPIPE:
      // It compiles slowly, takes seconds over a large array, and takes a sub-group's barrier for
      // the whole group's.
      return {.unrolls = false, .merge_faults = true, .lockstep = true, .private_size = 512};
    default: return {};
  }
}

// Of the widths that the device offers a mode for, those that can have it while the others do not.
uint32_t widths_with_mode(VkBool32 half, VkBool32 single, VkBool32 wide,
                          VkShaderFloatControlsIndependence independence) {
  const uint32_t widths = half * 16 + single * 32 + wide * 64;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL || widths == 16 + 32 + 64)
    return widths;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) return 0;
  return half == wide ? widths : widths & 32;
}

// The sum of the sizes.
uint32_t sub_group_sizes(const Adapter& adapter) {
  constexpr uint32_t usable = 8 + 16 + 32 + 64;
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  if ((adapter.v11.subgroupSupportedOperations & needed) != needed) return 0;
  if (!has_sub_group_choice(adapter)) return adapter.v11.subgroupSize & usable;
  return (2 * adapter.size_control.maxSubgroupSize - adapter.size_control.minSubgroupSize) & usable;
}

// Core Vulkan does not tell. Programs size their work by it, so too many is better than too few.
uint32_t compute_units(const Adapter& adapter) {
  if (adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
    return std::max(std::thread::hardware_concurrency(), 1U);
  const uint32_t told =
      std::max({adapter.amd_units.activeComputeUnitCount, adapter.arm_units.shaderCoreCount,
                adapter.nvidia_units.shaderSMCount});
  return told != 0 ? told : is_discrete(adapter) ? 32 : 8;
}

pipe::HostPages host_pages(const Adapter& adapter) {
  // lavapipe's addresses are the host's anyway.
  const bool can_place = adapter.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE ||
                         (adapter.used.placed_map.memoryMapPlaced != VK_FALSE &&
                          adapter.placed_map.minPlacedMemoryMapAlignment <= common::page_size());
  return can_place ? pipe::HostPages::Own : pipe::HostPages::None;
}

bool has_doubles(const Adapter& adapter, const Target& target) {
  const Habits habits = habits_of(adapter);
  return target.doubles && habits.fuses_doubles && (target.signed_zeros & 64) != 0 &&
         (habits.keeps_double_subnormals || (target.subnormals & 64) != 0);
}

std::vector<uint32_t> listed_sub_group_sizes(const Target& target) {
  if (target.sub_group_sizes == 0) return {};
  std::vector<uint32_t> sizes = common::sub_group_sizes(target.sub_group_size);
  for (uint32_t size = 2 * target.sub_group_size; size <= target.sub_group_sizes; size *= 2)
    sizes.push_back(size);
  return sizes;
}

}  // namespace

bool has_sub_group_choice(const Adapter& adapter) {
  const VkPhysicalDeviceSubgroupSizeControlProperties& control = adapter.size_control;
  return adapter.used.size_control.subgroupSizeControl != VK_FALSE &&
         (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
         control.minSubgroupSize != control.maxSubgroupSize;
}

Target target_of(const Adapter& adapter) {
  constexpr uint32_t most_pushed = 256;
  const Habits habits = habits_of(adapter);
  const VkPhysicalDeviceVulkan12Properties& floats = adapter.v12;
  const Features& used = adapter.used;
  Target target{
      .sub_group_size = habits.sub_group_size,
      .sub_group_sizes = sub_group_sizes(adapter),
      .push_size = std::min(adapter.limits().maxPushConstantsSize, most_pushed),
      .private_size = static_cast<uint32_t>(std::min<uint64_t>(
          util::size_setting("INDIUM_VULKAN_PRIVATE").value_or(habits.private_size), UINT32_MAX)),
      .signed_zeros = widths_with_mode(floats.shaderSignedZeroInfNanPreserveFloat16,
                                       floats.shaderSignedZeroInfNanPreserveFloat32,
                                       floats.shaderSignedZeroInfNanPreserveFloat64,
                                       VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL),
      .subnormals =
          widths_with_mode(floats.shaderDenormPreserveFloat16, floats.shaderDenormPreserveFloat32,
                           floats.shaderDenormPreserveFloat64, floats.denormBehaviorIndependence),
      .nearest_even =
          widths_with_mode(floats.shaderRoundingModeRTEFloat16, floats.shaderRoundingModeRTEFloat32,
                           floats.shaderRoundingModeRTEFloat64, floats.roundingModeIndependence),
      .fused_fma = habits.fuses_floats,
      .doubles = used.core.features.shaderFloat64 != VK_FALSE,
      .exact_64 = habits.exact_64,
      .close_exp2 = habits.close_exp2,
      .quiet_min = habits.quiet_min,
      .unrolls = habits.unrolls,
      .idiom_faults = habits.idiom_faults,
      .lane_faults = habits.lane_faults,
      .merge_faults = habits.merge_faults,
      .zero_faults = habits.zero_faults,
      .lockstep = habits.lockstep,
      .typed_local = (used.local_layout.workgroupMemoryExplicitLayout &
                      used.local_layout.workgroupMemoryExplicitLayout8BitAccess &
                      used.local_layout.workgroupMemoryExplicitLayout16BitAccess) != VK_FALSE,
      .reconverges = used.reconvergence.shaderMaximalReconvergence != VK_FALSE,
      .barriers_wait_for_ended = !habits.barriers_ignore_ended,
  };
  if (!habits.needs_rounding_mode) target.nearest_even &= ~32U;
  target.halves = used.v12.shaderFloat16 != VK_FALSE && target.fused_fma &&
                  (target.signed_zeros & target.subnormals & target.nearest_even & 16) != 0;
  if (target.sub_group_sizes != 0 && (target.sub_group_sizes & target.sub_group_size) == 0)
    target.sub_group_size = std::bit_floor(target.sub_group_sizes);
  return target;
}

pipe::Caps caps_of(const Adapter& adapter, const Target& target) {
  constexpr uint32_t largest_group = 1024;
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  const VkPhysicalDevicePCIBusInfoPropertiesEXT& pci = adapter.pci;
  const uint64_t memory = heap_size(adapter);
  const uint64_t import_alignment = adapter.host_import.minImportedHostPointerAlignment;
  pipe::Caps caps{
      .name = util::concat("vulkan (", adapter.properties.deviceName, ')'),
      .vendor_id = adapter.properties.vendorID,
      .compute_units = compute_units(adapter),
      // Every group is dispatched as one row.
      .max_group_size = std::min({limits.maxComputeWorkGroupInvocations,
                                  limits.maxComputeWorkGroupSize[0], largest_group}),
      .sub_group_sizes = listed_sub_group_sizes(target),
      .global_memory = memory,
      .max_allocation = largest_buffer(adapter),
      .local_memory = limits.maxComputeSharedMemorySize,
      .local_memory_is_dedicated = true,
      .cache_line = 64,
      .shares_addresses = true,
      .host_pages = host_pages(adapter),
      .wraps_host_memory =
          !is_discrete(adapter) && import_alignment != 0 && import_alignment <= common::page_size(),
      .imports_dma_bufs = adapter.imports(VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT),
      .imports_opaque_memory = adapter.imports(VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT),
      .imports_semaphores = adapter.shares_semaphores,
      .exports_semaphores = adapter.shares_semaphores,
      .fp16 = true,
      .fp64 = has_doubles(adapter, target),
      .fused_multiply_add = target.fused_fma,
      .flushes_float_subnormals = (target.subnormals & 32) == 0,
      // Without types, local memory has only words.
      .int64_atomics =
          target.typed_local && (adapter.used.v12.shaderBufferInt64Atomics &
                                 adapter.used.v12.shaderSharedInt64Atomics) != VK_FALSE,
      .kernel_clock = adapter.used.clock.shaderDeviceClock != VK_FALSE,
      .image_formats = {abi::linear_image_formats.begin(), abi::linear_image_formats.end()},
  };
  std::ranges::copy(adapter.v11.deviceUUID, caps.uuid.begin());
  std::ranges::copy(adapter.v11.driverUUID, caps.driver_uuid.emplace().begin());
  if (adapter.has(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME))
    caps.pci_address = {pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction};
  return caps;
}

}  // namespace indium::vulkan
