#include "drivers/vulkan/adapter.hpp"

#include <algorithm>
#include <array>

#include "pipe/error.hpp"
#include "util/profile.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::vulkan {
namespace {

constexpr const char* size_control_extension = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
constexpr const char* local_layout_extension =
    VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME;
constexpr const char* host_import_extension = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
constexpr const char* clock_extension = VK_KHR_SHADER_CLOCK_EXTENSION_NAME;
constexpr const char* memory_descriptor_extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
constexpr const char* dma_buf_extension = VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME;
constexpr const char* semaphore_descriptor_extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
constexpr const char* statistics_extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;

[[noreturn]] void refuse(const std::string& reason) {
  throw pipe::Error(pipe::Status::DeviceLost, reason);
}

// Lets a user work around a driver's fault, and a test reach the code for lesser devices.
bool is_ruled_out(std::string_view name) {
  return std::ranges::count(util::split(util::setting("INDIUM_VULKAN_WITHOUT"), ','), name) != 0;
}

// `member` is the feature's name, after those of the structures that it is in.
class FeatureChoice {
 public:
  void want(std::string_view member, VkBool32 offered, VkBool32& used) {
    last_ = member.substr(member.rfind('.') + 1);
    used = offered != VK_FALSE && !is_ruled_out(last_) ? VK_TRUE : VK_FALSE;
  }
  void need(std::string_view member, VkBool32 offered, VkBool32& used) {
    want(member, offered, used);
    if (used == VK_FALSE) missing_ += util::concat(missing_.empty() ? "" : ", ", last_);
  }
  const std::string& missing() const { return missing_; }

 private:
  std::string_view last_;
  std::string missing_;
};

}  // namespace

void Features::link(const std::set<std::string>& extensions) {
  extend(core, v11);
  extend(core, v12);
  if (extensions.contains(size_control_extension)) extend(core, size_control);
  if (extensions.contains(local_layout_extension)) extend(core, local_layout);
  if (extensions.contains(reconvergence_extension)) extend(core, reconvergence);
  if (extensions.contains(placed_map_extension)) extend(core, placed_map);
  if (extensions.contains(clock_extension)) extend(core, clock);
  if (extensions.contains(statistics_extension)) extend(core, statistics);
}

Adapter::Adapter(const Instance& instance, VkPhysicalDevice handle)
    : instance(instance), handle(handle) {
  instance.vkGetPhysicalDeviceProperties(handle, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_2) refuse("it lacks Vulkan 1.2");
  read_extensions();
  read_properties();
  choose_features();
  choose_queue_family();
  if (v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
      properties.apiVersion < VK_MAKE_VERSION(1, 4, 0))
    refuse("lavapipe needs Mesa 25.0 or later; older ones get loops wrong");
}

void Adapter::read_extensions() {
  for (const VkExtensionProperties& extension : list_of<VkExtensionProperties>(
           instance.vkEnumerateDeviceExtensionProperties, handle, nullptr))
    if (!is_ruled_out(extension.extensionName)) extensions.insert(extension.extensionName);
  // A layer may be as old as our headers, and then takes these for mistakes.
  if (instance.may_have_layers) extensions.erase(reconvergence_extension);
  if (instance.may_have_layers || !has(map_memory_extension))
    extensions.erase(placed_map_extension);
  if (!has(memory_descriptor_extension)) extensions.erase(dma_buf_extension);
  for (const char* name :
       {size_control_extension, local_layout_extension, host_import_extension,
        reconvergence_extension, placed_map_extension, clock_extension, memory_descriptor_extension,
        dma_buf_extension, semaphore_descriptor_extension,
        VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME})
    if (has(name)) used_extensions.insert(name);
  if (has(statistics_extension) && util::profiling()) used_extensions.insert(statistics_extension);
  if (has(placed_map_extension)) used_extensions.insert(map_memory_extension);
}

void Adapter::read_properties() {
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  extend(all, v11);
  extend(all, v12);
  if (has(size_control_extension)) extend(all, size_control);
  if (has(host_import_extension)) extend(all, host_import);
  if (has(placed_map_extension)) extend(all, placed_map);
  if (has(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) extend(all, pci);
  if (has(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) extend(all, amd_units);
  if (has(VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME)) extend(all, arm_units);
  if (has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) extend(all, nvidia_units);
  instance.vkGetPhysicalDeviceProperties2(handle, &all);
  instance.vkGetPhysicalDeviceMemoryProperties(handle, &memory);
}

void Adapter::choose_features() {
  Features offered;
  offered.link(used_extensions);
  instance.vkGetPhysicalDeviceFeatures2(handle, &offered.core);
  FeatureChoice choice;
#define NEED(member) choice.need(#member, offered.member, used.member)
#define WANT(member) choice.want(#member, offered.member, used.member)
  NEED(core.features.shaderInt16);
  NEED(core.features.shaderInt64);
  NEED(v11.storageBuffer16BitAccess);
  NEED(v12.bufferDeviceAddress);
  NEED(v12.shaderInt8);
  NEED(v12.storageBuffer8BitAccess);
  NEED(v12.timelineSemaphore);
  NEED(v12.vulkanMemoryModel);
  WANT(core.features.shaderFloat64);
  WANT(v12.shaderBufferInt64Atomics);
  WANT(v12.shaderFloat16);
  WANT(v12.shaderSharedInt64Atomics);
  WANT(size_control.computeFullSubgroups);
  WANT(size_control.subgroupSizeControl);
  WANT(local_layout.workgroupMemoryExplicitLayout);
  WANT(local_layout.workgroupMemoryExplicitLayout8BitAccess);
  WANT(local_layout.workgroupMemoryExplicitLayout16BitAccess);
  WANT(reconvergence.shaderMaximalReconvergence);
  WANT(placed_map.memoryMapPlaced);
  WANT(clock.shaderDeviceClock);
  WANT(statistics.pipelineExecutableInfo);
  // OpenCL's floats always have infinities and NaNs.
  VkBool32& has_nans = v12.shaderSignedZeroInfNanPreserveFloat32;
  choice.need("shaderSignedZeroInfNanPreserveFloat32", has_nans, has_nans);
  if (!choice.missing().empty()) refuse("it lacks " + choice.missing());
}

// A family without graphics leaves the display's queue free.
void Adapter::choose_queue_family() {
  const auto families =
      list_of<VkQueueFamilyProperties>(instance.vkGetPhysicalDeviceQueueFamilyProperties, handle);
  const auto rank = [](const VkQueueFamilyProperties& family) {
    return std::array{(family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
                      family.timestampValidBits != 0,
                      (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0};
  };
  const auto best = std::ranges::max_element(families, {}, rank);
  if (best == families.end() || !rank(*best)[0]) refuse("it lacks a compute queue");
  if (best->timestampValidBits == 0) refuse("it lacks timestamps");
  queue_family = static_cast<uint32_t>(best - families.begin());
  timestamp_bits = best->timestampValidBits;

  const VkPhysicalDeviceExternalSemaphoreInfo opaque{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
      .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
  VkExternalSemaphoreProperties answer{.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
  instance.vkGetPhysicalDeviceExternalSemaphoreProperties(handle, &opaque, &answer);
  constexpr VkFlags both_ways =
      VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
  shares_semaphores = has(semaphore_descriptor_extension) && best->queueCount > 1 &&
                      (answer.externalSemaphoreFeatures & both_ways) == both_ways;
}

bool Adapter::imports(VkExternalMemoryHandleTypeFlagBits type) const {
  if (!has(type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT ? dma_buf_extension
                                                                  : memory_descriptor_extension))
    return false;
  const VkPhysicalDeviceExternalBufferInfo buffer{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
      .usage = buffer_usage,
      .handleType = type};
  VkExternalBufferProperties answer{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  instance.vkGetPhysicalDeviceExternalBufferProperties(handle, &buffer, &answer);
  const VkFlags features = answer.externalMemoryProperties.externalMemoryFeatures;
  return (features & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0 &&
         (features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) == 0;
}

}  // namespace indium::vulkan
