#include "drivers/vulkan/shader.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/cache.hpp"
#include "drivers/vulkan/description.hpp"
#include "util/debug.hpp"
#include "util/foreign_call.hpp"
#include "util/profile.hpp"
#include "util/serial.hpp"

namespace indium::vulkan {

Shader::Shader(Device& device, Memory& memory, VkPipelineLayout layout, std::string name,
               KernelCode code)
    : device_(device), layout_(layout), name_(std::move(name)), code_(std::move(code)) {
  const std::vector<uint32_t> spirv = std::exchange(code_.spirv, {});
  const util::ByteView bytes = std::as_bytes(std::span(spirv));
  digest_ = util::hash(bytes);
  const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = bytes.size(),
                                      .pCode = spirv.data()};
  module_ = {device, device.create(device.vkCreateShaderModule, info, "load a kernel"),
             device.vkDestroyShaderModule};
  if (code_.constants.size != 0) upload_constants(memory);
}

// The host is slow to read the GPU's memory, so they are relocated first.
void Shader::upload_constants(Memory& memory) {
  abi::ProgramGlobals block = std::exchange(code_.constants, {});
  constants_ = memory.allocate(MemoryKind::Upload, block.size);
  block.initial.resize(block.size);
  for (const uint64_t offset : block.relocations) {
    uint64_t pointer = 0;
    std::memcpy(&pointer, &block.initial[offset], sizeof pointer);
    pointer += constants_->address();
    std::memcpy(&block.initial[offset], &pointer, sizeof pointer);
  }
  std::ranges::copy(block.initial, constants_->host());
}

pipe::ShaderLimits Shader::limits() const {
  uint32_t items = device_.owner.caps().max_group_size;
  if (code_.uses_sub_groups && has_sub_group_choice(device_.adapter))
    items =
        std::min(items, device_.adapter.size_control.maxComputeWorkgroupSubgroups * code_.lanes);
  return {.max_group_size = items,
          .preferred_group_multiple = code_.lanes,
          .sub_group_size = code_.sub_group_size,
          .added_local_size = code_.added_local_size,
          .private_size = code_.private_size};
}

VkPipeline Shader::pipeline(const abi::Extent3& group_size, uint64_t local_size) const {
  constexpr uint64_t local_step = 1024;  // Keeps the pipelines few.
  const uint64_t most_local = device_.owner.caps().local_memory;
  local_size += code_.added_local_size;
  SpecValues values{};
  std::ranges::copy(group_size, values.begin());
  values[GroupItems] = values[GroupWidth] * values[GroupHeight] * values[GroupDepth];
  values[LocalBytes] = std::clamp(util::align_up(local_size, local_step), local_step, most_local);
  const std::lock_guard lock(mutex_);
  auto found = pipelines_.find(values);
  if (found == pipelines_.end())
    found = pipelines_.emplace(values, compile_through_cache(values)).first;
  return found->second.get();
}

Owned<VkPipeline> Shader::compile(const SpecValues& values, VkPipelineCache cache) const {
  std::array<VkSpecializationMapEntry, SpecValues().size()> entries{};
  for (uint32_t id = 0; id < entries.size(); ++id)
    entries[id] = {id, static_cast<uint32_t>(id * sizeof values[id]), sizeof values[id]};
  const VkSpecializationInfo constants{.mapEntryCount = entries.size(),
                                       .pMapEntries = entries.data(),
                                       .dataSize = sizeof values,
                                       .pData = values.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module_.get(),
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout_};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = code_.lanes};
  if (code_.uses_sub_groups && has_sub_group_choice(device_.adapter)) extend(info.stage, size);
  if (code_.uses_sub_groups && values[GroupItems] % code_.lanes == 0 &&
      device_.adapter.used.size_control.computeFullSubgroups != VK_FALSE)
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const bool has_statistics = device_.vkGetPipelineExecutableStatistics != nullptr;
  if (has_statistics) info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  VkPipeline pipeline = VK_NULL_HANDLE;
  device_.check(
      device_.vkCreateComputePipelines(device_.handle, cache, 1, &info, nullptr, &pipeline),
      "compile a kernel for the GPU");
  Owned owned(device_, pipeline, device_.vkDestroyPipeline);
  if (has_statistics) record_statistics(pipeline);
  return owned;
}

// Each driver has its own names for registers, spills and memory.
void Shader::record_statistics(VkPipeline pipeline) const {
  constexpr std::string_view subjects[] = {"GPR", "egister", "pill", "cratch", "LDS", "emory"};
  const VkPipelineExecutableInfoKHR shader{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                           .pipeline = pipeline};
  uint32_t count = 0;
  device_.vkGetPipelineExecutableStatistics(device_.handle, &shader, &count, nullptr);
  std::vector<VkPipelineExecutableStatisticKHR> statistics(
      count, {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  device_.vkGetPipelineExecutableStatistics(device_.handle, &shader, &count, statistics.data());
  std::string text;
  for (const VkPipelineExecutableStatisticKHR& each : statistics) {
    const std::string_view name = each.name;
    if (each.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR &&
        std::ranges::any_of(subjects,
                            [&](std::string_view word) { return name.find(word) != name.npos; }))
      text += util::concat(name, ": ", each.value.u64, '\n');
  }
  util::record_remarks(name_, text, util::ProfileEntry::Kind::Resources);
}

Owned<VkPipeline> Shader::compile_through_cache(const SpecValues& values) const {
  const util::ForeignCall call;
  const compiler::DiskCache disk = compiler::DiskCache::from_environment();
  const VkPhysicalDeviceProperties& properties = device_.adapter.properties;
  const util::Digest key = util::hash(
      util::encode(std::string_view("pipeline"), std::to_array(properties.pipelineCacheUUID),
                   properties.deviceID, digest_, values, code_.lanes));
  util::Bytes data = disk.load(key).value_or(util::Bytes());
  util::debug(util::Debug::Cache, data.empty() ? "cache miss" : "cache hit", ": a pipeline");
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = data.size(),
                                       .pInitialData = data.data()};
  const Owned cache(device_, device_.create(device_.vkCreatePipelineCache, info, "create a cache"),
                    device_.vkDestroyPipelineCache);
  Owned<VkPipeline> pipeline = compile(values, cache.get());
  if (!data.empty() || !disk.enabled()) return pipeline;

  size_t size = 0;
  device_.vkGetPipelineCacheData(device_.handle, cache.get(), &size, nullptr);
  data.resize(size);
  if (size > sizeof(VkPipelineCacheHeaderVersionOne) &&
      device_.vkGetPipelineCacheData(device_.handle, cache.get(), &size, data.data()) == VK_SUCCESS)
    disk.store(key, std::span(data).first(size));
  return pipeline;
}

}  // namespace indium::vulkan
