#include "compiler/features.hpp"

#include <algorithm>
#include <functional>
#include <spirv/unified1/spirv.hpp>

#include "util/text.hpp"

namespace indium::compiler {
namespace {

using namespace spv;

bool always(const pipe::Caps&) { return true; }
bool fp16(const pipe::Caps& caps) { return caps.fp16; }
bool fp64(const pipe::Caps& caps) { return caps.fp64; }
bool fast_fma(const pipe::Caps& caps) { return caps.fused_multiply_add; }
bool fast_double_fma(const pipe::Caps& caps) { return caps.fused_multiply_add && caps.fp64; }
bool int64_atomics(const pipe::Caps& caps) { return caps.int64_atomics; }
bool fp64_atomics(const pipe::Caps& caps) { return caps.fp64 && caps.int64_atomics; }
bool kernel_clock(const pipe::Caps& caps) { return caps.kernel_clock; }
bool dma_bufs(const pipe::Caps& caps) { return caps.imports_dma_bufs; }
bool opaque_memory(const pipe::Caps& caps) { return caps.imports_opaque_memory; }
bool external_memory(const pipe::Caps& caps) { return dma_bufs(caps) || opaque_memory(caps); }
bool opaque_semaphores(const pipe::Caps& caps) { return caps.imports_semaphores; }
bool images(const pipe::Caps& caps) { return !caps.image_formats.empty(); }
bool svm(const pipe::Caps& caps) { return caps.shares_host_memory || caps.shares_addresses; }
bool sub_groups(const pipe::Caps& caps) { return !caps.sub_group_sizes.empty(); }
bool independent_sub_groups(const pipe::Caps& caps) {
  return sub_groups(caps) && caps.sub_groups_progress_independently;
}
template <abi::ChannelOrder Order>
bool has_order(const pipe::Caps& caps) {
  return std::ranges::count(caps.image_formats, Order, &abi::ImageFormat::order) != 0;
}

using Condition = bool (*)(const pipe::Caps&);

// Names that come together, with what they bring to SPIR-V.
struct Row {
  Condition present;
  std::string_view
      names;  // Of extensions, of features (__opencl_c_...) and of macros (NAME=VALUE).
  std::array<Capability, 8> spirv_capabilities{};  // Ends at the first zero.
  const char* spirv_extension = nullptr;
  Version extension_version = {};
};

constexpr Row table[] = {
    {always,
     "cl_khr_byte_addressable_store cl_khr_il_program __opencl_c_int64",
     {CapabilityAddresses, CapabilityFloat16Buffer, CapabilityInt8, CapabilityInt16,
      CapabilityInt64, CapabilityKernel, CapabilityLinkage, CapabilityVector16}},
    {always,
     "cl_khr_create_command_queue cl_khr_device_uuid cl_khr_extended_versioning "
     "cl_khr_spirv_queries cl_khr_suggested_local_work_size"},
    {always, "cl_khr_icd", {}, nullptr, {2, 0, 1}},
    {always, "cl_ext_cxx_for_opencl"},
    {always, "", {CapabilityUniformDecoration}},
    {always, "cl_khr_expect_assume", {CapabilityExpectAssumeKHR}, "SPV_KHR_expect_assume"},
    {always, "cl_khr_spirv_linkonce_odr", {}, "SPV_KHR_linkonce_odr"},
    {always, "cl_khr_spirv_no_integer_wrap_decoration", {}, "SPV_KHR_no_integer_wrap_decoration"},
    {always, "cl_khr_command_buffer"},
    {always, "cl_khr_command_buffer_mutable_dispatch", {}, nullptr, {0, 9, 5}},
    {always, "cl_ext_buffer_device_address", {}, nullptr, {1, 0, 2}},
    {svm, "cl_intel_unified_shared_memory", {}, nullptr, {1, 1, 0}},

    {always, "cl_khr_gl_sharing cl_khr_semaphore cl_khr_external_semaphore_sync_fd"},
    {always, "cl_khr_external_semaphore", {}, nullptr, {1, 0, 1}},
    {opaque_semaphores, "cl_khr_external_semaphore_opaque_fd"},
    {external_memory, "cl_khr_external_memory", {}, nullptr, {1, 0, 1}},
    {dma_bufs, "cl_khr_external_memory_dma_buf"},
    {opaque_memory, "cl_khr_external_memory_opaque_fd"},

    {always, "__opencl_c_pipes", {CapabilityPipes}},
    {kernel_clock,
     "cl_khr_kernel_clock __opencl_c_kernel_clock_scope_device "
     "__opencl_c_kernel_clock_scope_work_group __opencl_c_kernel_clock_scope_sub_group",
     {CapabilityShaderClockKHR},
     "SPV_KHR_shader_clock"},
    {always, "__opencl_c_generic_address_space", {CapabilityGenericPointer}},
    {always, "__opencl_c_program_scope_global_variables"},
    {always, "__opencl_c_work_group_collective_functions", {CapabilityGroups}},
    {always, "cl_khr_extended_bit_ops", {CapabilityBitInstructions}, "SPV_KHR_bit_instructions"},
    {always,
     "cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit "
     "__opencl_c_integer_dot_product_input_4x8bit_packed",
     {CapabilityDotProduct, CapabilityDotProductInput4x8Bit, CapabilityDotProductInput4x8BitPacked},
     "SPV_KHR_integer_dot_product",
     {2, 0, 0}},
    {fp16, "cl_khr_fp16", {CapabilityFloat16}},
    {fp64, "cl_khr_fp64 __opencl_c_fp64", {CapabilityFloat64}},
    {fast_fma, "FP_FAST_FMAF=1"},
    {fast_double_fma, "FP_FAST_FMA=1"},

    {always,
     "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
     "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
     "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "
     "__opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices"},
    {int64_atomics,
     "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
     {CapabilityInt64Atomics}},
    {always,
     "cl_ext_float_atomics __opencl_c_ext_fp32_global_atomic_add "
     "__opencl_c_ext_fp32_local_atomic_add",
     {CapabilityAtomicFloat32AddEXT},
     "SPV_EXT_shader_atomic_float_add"},
    {always,
     "__opencl_c_ext_fp32_global_atomic_min_max __opencl_c_ext_fp32_local_atomic_min_max",
     {CapabilityAtomicFloat32MinMaxEXT},
     "SPV_EXT_shader_atomic_float_min_max"},
    {fp16,
     "__opencl_c_ext_fp16_global_atomic_load_store __opencl_c_ext_fp16_local_atomic_load_store "
     "__opencl_c_ext_fp16_global_atomic_add __opencl_c_ext_fp16_local_atomic_add "
     "__opencl_c_ext_fp16_global_atomic_min_max __opencl_c_ext_fp16_local_atomic_min_max",
     {CapabilityAtomicFloat16AddEXT, CapabilityAtomicFloat16MinMaxEXT},
     "SPV_EXT_shader_atomic_float16_add"},
    {fp64_atomics,
     "__opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_local_atomic_add "
     "__opencl_c_ext_fp64_global_atomic_min_max __opencl_c_ext_fp64_local_atomic_min_max",
     {CapabilityAtomicFloat64AddEXT, CapabilityAtomicFloat64MinMaxEXT}},

    {images,
     "cl_khr_3d_image_writes cl_khr_image2d_from_buffer __opencl_c_images "
     "__opencl_c_3d_image_writes __opencl_c_read_write_images",
     {CapabilityImageBasic, CapabilityImageReadWrite, CapabilityLiteralSampler, CapabilityImage1D,
      CapabilitySampled1D, CapabilityImageBuffer, CapabilitySampledBuffer}},
    {has_order<abi::ChannelOrder::Depth>, "cl_khr_depth_images"},
    {has_order<abi::ChannelOrder::sRGBA>, "cl_khr_srgb_image_writes"},

    {independent_sub_groups, "cl_khr_subgroups"},
    {sub_groups,
     "__opencl_c_subgroups cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote "
     "cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle "
     "cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce",
     {CapabilitySubgroupDispatch, CapabilityGroupNonUniform, CapabilityGroupNonUniformVote,
      CapabilityGroupNonUniformBallot, CapabilityGroupNonUniformArithmetic,
      CapabilityGroupNonUniformShuffle, CapabilityGroupNonUniformShuffleRelative,
      CapabilityGroupNonUniformClustered}},
    {sub_groups,
     "cl_khr_subgroup_rotate",
     {CapabilityGroupNonUniformRotateKHR},
     "SPV_KHR_subgroup_rotate"},
    {sub_groups,
     "cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_long cl_intel_spirv_subgroups "
     "cl_intel_required_subgroup_size",
     {CapabilitySubgroupShuffleINTEL, CapabilitySubgroupBufferBlockIOINTEL,
      CapabilitySubgroupImageBlockIOINTEL},
     "SPV_INTEL_subgroups"},
    {sub_groups, "cl_intel_subgroups_short", {}, nullptr, {1, 1, 0}},
};

void add(const Row& row, FeatureSet& features) {
  for (const std::string_view name : util::split(row.names, ' ')) {
    if (name.find('=') != std::string_view::npos) {
      features.language.macros.emplace_back(name);
      continue;
    }
    if (name.starts_with("__opencl_c_"))
      features.c_features.push_back(name);
    else
      features.extensions.push_back({name, row.extension_version});
    features.language.extensions.emplace_back(name);
  }
  for (const Capability capability : row.spirv_capabilities)
    if (capability != 0) features.spirv_capabilities.push_back(capability);
  if (row.spirv_extension) features.spirv_extensions.push_back(row.spirv_extension);
}

FeatureSet collect(const std::function<bool(Condition)>& holds) {
  // Sub-groups are all that OpenCL 3.1 asks of a driver beyond 3.0.
  const Version version{.major = 3, .minor = holds(sub_groups) ? 1U : 0U};
  FeatureSet features{.opencl_version = version};
  features.language.device_version = version.major * 100 + version.minor * 10;
  features.language.macros.push_back(
      util::concat("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=", global_variable_bytes));
  for (const Row& row : table)
    if (holds(row.present)) add(row, features);
  return features;
}

}  // namespace

FeatureSet features_of(const pipe::Caps& caps) {
  return collect([&](Condition condition) { return condition(caps); });
}

FeatureSet all_features() {
  return collect([](Condition) { return true; });
}

}  // namespace indium::compiler
