// clGetDeviceInfo. Each function answers the queries on one subject, and hands the rest on.
#include <algorithm>

#include "compiler/features.hpp"
#include "frontend/api/external.hpp"
#include "frontend/core/command_buffer.hpp"
#include "frontend/core/limits.hpp"
#include "util/checks.hpp"
#include "util/file.hpp"
#include "util/hash.hpp"
#include "util/profile.hpp"
#include "util/text.hpp"

namespace indium::api {
namespace {

// A device may only name a newer one here if it has all of that version's optional features.
constexpr cl_version default_c_version = CL_MAKE_VERSION(1, 2, 0);

// Programs that keep binaries key them by it, and only those of a check or a profile have lines.
std::string driver_version() {
  return util::concat(INDIUM_VERSION "+", compiler::build_id(),
                      util::checks() != 0 ? ".checked"
                      : util::profiling() ? ".profiled"
                                          : "");
}

std::string il_version_text(const Features& features) {
  std::string text;
  for (const cl_name_version& il : features.il_versions)
    text += util::concat(text.empty() ? "" : " ", il.name, '_', version_text(il.version));
  return text;
}

// Picks by what the device shares with the host.
cl_bitfield by_sharing(const Device& device, cl_bitfield memory, cl_bitfield addresses) {
  return device.shares_host_memory() ? memory : device.has_svm() ? addresses : 0;
}

void interop_info(const Device& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_SEMAPHORE_TYPES_KHR: return reply.value<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR: return reply.list(semaphore_imports(device));
    case CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return reply.list(semaphore_exports(device));
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
      return reply.list(memory_imports(device));
    default: Reply::unknown(name);
  }
}

void extension_info(const Device& device, cl_device_info name, const Reply& reply) {
  const Features& features = device.features();
  constexpr cl_bitfield all_fp_atomics =
      CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |
      CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |
      CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
  auto fp_atomics = [&](const char* feature) {
    reply.value<cl_bitfield>(features.has(feature) ? all_fp_atomics : 0);
  };
  constexpr cl_bitfield all_usm_access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
                                         CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
                                         CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                         CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  auto host_usm = [&](pipe::HostPages needed) {
    const bool has_pages = device.caps().host_pages >= needed;
    reply.value<cl_bitfield>(
        by_sharing(device, all_usm_access, has_pages ? CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL : 0));
  };
  switch (name) {
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
      return fp_atomics("__opencl_c_ext_fp32_global_atomic_add");
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
      return fp_atomics("__opencl_c_ext_fp64_global_atomic_add");
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
      return fp_atomics("__opencl_c_ext_fp16_global_atomic_add");
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return host_usm(pipe::HostPages::Own);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return host_usm(pipe::HostPages::Any);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
      return reply.value<cl_bitfield>(by_sharing(
          device, all_usm_access,
          CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL));
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return reply.value<cl_bitfield>(by_sharing(device, all_usm_access, 0));
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                      CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_bitfield>(Queue::supported_flags);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: return reply.value<cl_bitfield>(0);
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(MutableCommand::all_fields);
    case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(device.caps().kernel_clock
                                          ? CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR |
                                                CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
                                                CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR
                                          : 0);
    default: return interop_info(device, name, reply);
  }
}

void language_info(const Device& device, cl_device_info name, const Reply& reply) {
  const Features& features = device.features();
  switch (name) {
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_EXTENSIONS: return reply.text(join_names(features.extensions));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return reply.list(features.extensions);
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text(
          util::concat("OpenCL C ", version_text(default_c_version), ' ', Platform::name));
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return reply.value<cl_version>(default_c_version);
    // That of -cl-std=CLC++, as the extension asks.
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
      return reply.value<cl_version>(CL_MAKE_VERSION(1, 0, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return reply.list(features.c_versions);
    case CL_DEVICE_OPENCL_C_FEATURES: return reply.list(features.c_features);
    case CL_DEVICE_IL_VERSION: return reply.text(il_version_text(features));
    case CL_DEVICE_ILS_WITH_VERSION: return reply.list(features.il_versions);
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
      return reply.value<const char*>("OpenCL.std");
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR: return reply.list(features.spirv_extensions);
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR: return reply.list(features.spirv_capabilities);
    case CL_DEVICE_BUILT_IN_KERNELS: return reply.text("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return reply.bytes({});
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return reply.value<size_t>(limits::printf_bytes);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return reply.value<size_t>(limits::parameter_bytes);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return reply.value<cl_uint>(limits::constant_arguments);
    case CL_DEVICE_MAX_PIPE_ARGS: return reply.value<cl_uint>(limits::pipe_arguments);
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
      return reply.value<cl_uint>(limits::pipe_reservations);
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE: return reply.value<cl_uint>(limits::pipe_packet_bytes);
    default: return extension_info(device, name, reply);
  }
}

void arithmetic_info(const Device& device, cl_device_info name, const Reply& reply) {
  const pipe::Caps& caps = device.caps();
  auto lanes = [&](cl_uint bits, bool present = true) {
    reply.value<cl_uint>(present ? std::clamp(caps.vector_bits / bits, 1U, 16U) : 0);
  };
  constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                       CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  // OpenCL 1.x demands these of doubles. Only conversions can ask for them.
  constexpr cl_device_fp_config directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  const cl_device_fp_config fma = caps.fused_multiply_add ? CL_FP_FMA : 0;
  const cl_device_fp_config single = caps.flushes_float_subnormals ? ieee & ~CL_FP_DENORM : ieee;
  switch (name) {
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return lanes(8);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return lanes(16);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return lanes(32);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return lanes(64);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return lanes(64, caps.fp64);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return lanes(16, caps.fp16);
    // Work-items are the lanes on every device, so kernels need no vector types.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return reply.value<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return reply.value<cl_uint>(caps.fp64);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: return reply.value<cl_uint>(caps.fp16);
    case CL_DEVICE_HALF_FP_CONFIG: return reply.value<cl_device_fp_config>(caps.fp16 ? ieee : 0);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(single | fma | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(caps.fp64 ? ieee | directed | CL_FP_FMA : 0);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                      CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      return reply.value<cl_device_integer_dot_product_acceleration_properties_khr>({});
    default: return language_info(device, name, reply);
  }
}

void image_info(const Device& device, cl_device_info name, const Reply& reply) {
  auto limit = [&](size_t value) { return device.has_images() ? value : 0; };
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT: return reply.value<cl_bool>(device.has_images());
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return reply.value<cl_uint>(limit(limits::image_arguments));
    case CL_DEVICE_MAX_SAMPLERS: return reply.value<cl_uint>(limit(limits::sampler_arguments));
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return reply.value<size_t>(limit(limits::image_2d_side));
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: return reply.value<size_t>(limit(limits::image_3d_side));
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return reply.value<size_t>(limit(limits::image_layers));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return reply.value<size_t>(limit(limits::image_buffer_texels));
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return reply.value<cl_uint>(limit(1));
    default: return arithmetic_info(device, name, reply);
  }
}

void memory_info(const Device& device, cl_device_info name, const Reply& reply) {
  const pipe::Caps& caps = device.caps();
  constexpr cl_device_svm_capabilities all_svm =
      CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
      CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
  constexpr cl_device_atomic_capabilities atomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
      CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
      CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  switch (name) {
    case CL_DEVICE_ADDRESS_BITS: return reply.value<cl_uint>(64);
    case CL_DEVICE_ENDIAN_LITTLE: return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return reply.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.value<cl_bool>(caps.shares_host_memory || caps.wraps_host_memory);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.value<cl_ulong>(caps.global_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return reply.value<cl_ulong>(caps.max_allocation);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.value<size_t>(compiler::global_variable_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return reply.value<cl_uint>(abi::max_alignment * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return reply.value<cl_uint>(abi::max_alignment);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return reply.value<cl_uint>(caps.cache_size != 0 ? CL_READ_WRITE_CACHE : CL_NONE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return reply.value<cl_uint>(caps.cache_line);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return reply.value<cl_ulong>(caps.cache_size);
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return reply.value<cl_uint>(caps.local_memory_is_dedicated ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return reply.value<cl_ulong>(caps.local_memory);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.value<cl_bitfield>(
          by_sharing(device, all_svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return reply.value<cl_bitfield>(atomics);
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return reply.value<cl_bitfield>(atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    // Zero stands for the type's own size.
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return reply.value<cl_uint>(0);
    default: return image_info(device, name, reply);
  }
}

void absent_feature_info(const Device& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return reply.value<cl_uint>(0);
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: return reply.value<cl_bitfield>(0);
    case CL_DEVICE_LUID_VALID_KHR: return reply.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_LUID_KHR: return reply.value<std::array<cl_uchar, CL_LUID_SIZE_KHR>>({});
    case CL_DEVICE_NODE_MASK_KHR: return reply.value<cl_uint>(0);
    default: return memory_info(device, name, reply);
  }
}

void execution_info(const Device& device, cl_device_info name, const Reply& reply) {
  const pipe::Caps& caps = device.caps();
  const std::vector<uint32_t>& sub_groups = caps.sub_group_sizes;
  const size_t group = caps.max_group_size;
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value<cl_uint>(caps.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return reply.value<cl_uint>(caps.clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return reply.value<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.list(std::array{group, group, std::min<size_t>(group, caps.max_group_depth)});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return reply.value<size_t>(group);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(sub_groups.empty() ? 1 : sub_groups.front());
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return reply.value<cl_uint>(
          sub_groups.empty() ? 0 : util::divide_up(group, std::ranges::min(sub_groups)));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: {
      std::vector<size_t> sizes(sub_groups.begin(), sub_groups.end());
      std::ranges::sort(sizes);
      return reply.list(sizes);
    }
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      return reply.value<cl_bool>(device.features().has("cl_khr_subgroups"));
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.value<cl_bitfield>(CL_EXEC_KERNEL |
                                      (device.runs_native_kernels() ? CL_EXEC_NATIVE_KERNEL : 0));
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return reply.value<cl_bitfield>(Queue::supported_flags);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return reply.value<size_t>(1);
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return reply.value<cl_bool>(CL_TRUE);
    default: return absent_feature_info(device, name, reply);
  }
}

PartitionType partition_schemes(const Device& device) {
  if (!device.can_partition()) return {0};
  PartitionType schemes = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  if (device.spans_nodes()) schemes.push_back(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
  return schemes;
}

void partition_info(const Device& device, cl_device_info name, const Reply& reply) {
  const Device* parent = device.parent();
  switch (name) {
    case CL_DEVICE_PARENT_DEVICE:
      return reply.value<cl_device_id>(parent ? parent->handle() : nullptr);
    case CL_DEVICE_REFERENCE_COUNT:
      return reply.value<cl_uint>(parent ? device.reference_count() : 1);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.value<cl_uint>(device.can_partition() ? device.caps().compute_units : 0);
    case CL_DEVICE_PARTITION_PROPERTIES: return reply.list(partition_schemes(device));
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return reply.value<cl_bitfield>(device.spans_nodes()
                                          ? CL_DEVICE_AFFINITY_DOMAIN_NUMA |
                                                CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
                                          : 0);
    case CL_DEVICE_PARTITION_TYPE:
      return reply.list(parent ? device.partition_type() : PartitionType{0});
    default: return execution_info(device, name, reply);
  }
}

void device_info(const Device& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_TYPE: return reply.value<cl_device_type>(device.type());
    case CL_DEVICE_NAME: return reply.text(device.caps().name);
    // A hardware maker's name would switch on that maker's code paths in applications.
    case CL_DEVICE_VENDOR: return reply.text(Platform::name);
    case CL_DEVICE_VENDOR_ID: return reply.value<cl_uint>(device.caps().vendor_id);
    case CL_DEVICE_PLATFORM: return reply.value<cl_platform_id>(Platform::get().handle());
    case CL_DEVICE_PROFILE: return reply.text("FULL_PROFILE");
    case CL_DEVICE_AVAILABLE: return reply.value<cl_bool>(device.screen().is_available());
    case CL_DEVICE_VERSION: return reply.text(version_string(device.features().version));
    case CL_DEVICE_NUMERIC_VERSION: return reply.value<cl_version>(device.features().version);
    case CL_DRIVER_VERSION: return reply.text(driver_version());
    case CL_DEVICE_UUID_KHR: return reply.list(device.caps().uuid);
    case CL_DRIVER_UUID_KHR:
      return reply.list(
          device.caps().driver_uuid.value_or(util::hash(util::bytes_of(driver_version()))));
    // No version has been certified; this is the earliest date that has the required form.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return reply.text("v0000-01-01-00");
    default: return partition_info(device, name, reply);
  }
}

}  // namespace

extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity,
                                  void* value, size_t* size) {
  return guard(__func__, [&] {
    device_info(unwrap<Device>(device), name, {capacity, value, size});
  });
}

}  // namespace indium::api
