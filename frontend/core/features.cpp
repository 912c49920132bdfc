#include "frontend/core/features.hpp"

#include <algorithm>
#include <spirv/unified1/spirv.hpp>

#include "frontend/core/limits.hpp"
#include "util/text.hpp"

namespace indium::core {
namespace {

using namespace spv;

bool always(const pipe::Caps&) { return true; }
bool fp16(const pipe::Caps& caps) { return caps.fp16; }
bool fp64(const pipe::Caps& caps) { return caps.fp64; }
bool int64_atomics(const pipe::Caps& caps) { return caps.int64_atomics; }
bool fp64_atomics(const pipe::Caps& caps) { return caps.fp64 && caps.int64_atomics; }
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

// Extensions and features that come together, with what they bring to SPIR-V.
struct Row {
  bool (*present)(const pipe::Caps&);
  std::string_view names;
  std::array<Capability, 8> spirv_capabilities{};  // Ends at the first zero.
  const char* spirv_extension = nullptr;
  cl_version extension_version = CL_MAKE_VERSION(1, 0, 0);
};

constexpr Row table[] = {
    {always,
     "cl_khr_byte_addressable_store cl_khr_il_program __opencl_c_int64",
     {CapabilityAddresses, CapabilityFloat16Buffer, CapabilityInt8, CapabilityInt16,
      CapabilityInt64, CapabilityKernel, CapabilityLinkage, CapabilityVector16}},
    {always,
     "cl_khr_icd cl_khr_create_command_queue cl_khr_device_uuid cl_khr_extended_versioning "
     "cl_khr_spirv_queries cl_khr_suggested_local_work_size"},
    {always, "", {CapabilityUniformDecoration}},
    {always, "cl_khr_expect_assume", {CapabilityExpectAssumeKHR}, "SPV_KHR_expect_assume"},
    {always, "cl_khr_spirv_linkonce_odr", {}, "SPV_KHR_linkonce_odr"},
    {always, "cl_khr_spirv_no_integer_wrap_decoration", {}, "SPV_KHR_no_integer_wrap_decoration"},
    {always, "cl_khr_command_buffer", {}, nullptr, CL_MAKE_VERSION(0, 9, 8)},
    {always, "cl_khr_command_buffer_mutable_dispatch", {}, nullptr, CL_MAKE_VERSION(0, 9, 5)},
    {always, "cl_ext_buffer_device_address", {}, nullptr, CL_MAKE_VERSION(1, 0, 2)},
    {svm, "cl_intel_unified_shared_memory", {}, nullptr, CL_MAKE_VERSION(1, 1, 0)},

    {always, "__opencl_c_generic_address_space", {CapabilityGenericPointer}},
    {always, "__opencl_c_program_scope_global_variables"},
    {always, "__opencl_c_work_group_collective_functions", {CapabilityGroups}},
    {always, "cl_khr_extended_bit_ops", {CapabilityBitInstructions}, "SPV_KHR_bit_instructions"},
    {always,
     "cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit "
     "__opencl_c_integer_dot_product_input_4x8bit_packed",
     {CapabilityDotProduct, CapabilityDotProductInput4x8Bit, CapabilityDotProductInput4x8BitPacked},
     "SPV_KHR_integer_dot_product",
     CL_MAKE_VERSION(2, 0, 0)},
    {fp16, "cl_khr_fp16", {CapabilityFloat16}},
    {fp64, "cl_khr_fp64 __opencl_c_fp64", {CapabilityFloat64}},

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
};

constexpr cl_version opencl_3_0 = CL_MAKE_VERSION(3, 0, 0);
constexpr cl_version opencl_3_1 = CL_MAKE_VERSION(3, 1, 0);
constexpr cl_uint newest_spirv_minor = 6;

void add(const Row& row, Features& features) {
  for (const std::string_view name : util::split(row.names, ' ')) {
    if (name.starts_with("__"))
      features.c_features.push_back(name_version(name, opencl_3_0));
    else
      features.extensions.push_back(name_version(name, row.extension_version));
    features.language.extensions.emplace_back(name);
  }
  for (const Capability capability : row.spirv_capabilities)
    if (capability != 0) features.spirv_capabilities.push_back(capability);
  if (row.spirv_extension) features.spirv_extensions.push_back(row.spirv_extension);
}

std::vector<std::string> macros(const pipe::Caps& caps) {
  std::vector<std::string> list = {
      util::concat("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=", limits::global_variable_bytes)};
  if (images(caps)) list.emplace_back("__IMAGE_SUPPORT__=1");
  if (caps.fused_multiply_add) list.emplace_back("FP_FAST_FMAF=1");
  if (caps.fused_multiply_add && caps.fp64) list.emplace_back("FP_FAST_FMA=1");
  return list;
}

}  // namespace

// Sub-groups are all that OpenCL 3.1 asks of a driver beyond 3.0.
Features::Features(const pipe::Caps& caps) : version(sub_groups(caps) ? opencl_3_1 : opencl_3_0) {
  for (const Row& row : table)
    if (row.present(caps)) add(row, *this);

  for (const cl_version each :
       {cl_version{CL_MAKE_VERSION(1, 0, 0)}, cl_version{CL_MAKE_VERSION(1, 1, 0)},
        cl_version{CL_MAKE_VERSION(1, 2, 0)}, opencl_3_0, opencl_3_1})
    if (each <= version) c_versions.push_back(name_version("OpenCL C", each));
  for (cl_uint minor = 0; minor <= newest_spirv_minor; ++minor)
    il_versions.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));

  language.device_version = CL_VERSION_MAJOR(version) * 100 + CL_VERSION_MINOR(version) * 10;
  language.macros = macros(caps);
}

bool Features::has(std::string_view name) const {
  return contains(extensions, name) || contains(c_features, name);
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version entry{.version = version};
  name.copy(entry.name, sizeof entry.name - 1);
  return entry;
}

bool contains(const NameVersions& list, std::string_view name) {
  return std::ranges::any_of(list, [&](const cl_name_version& each) { return name == each.name; });
}

std::string join_names(const NameVersions& list) {
  std::string text;
  for (const cl_name_version& entry : list) text.append(text.empty() ? "" : " ").append(entry.name);
  return text;
}

std::string version_text(cl_version version) {
  return util::concat(CL_VERSION_MAJOR(version), '.', CL_VERSION_MINOR(version));
}

}  // namespace indium::core
