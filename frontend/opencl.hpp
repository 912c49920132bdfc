// The system's OpenCL headers, and what their older releases lack or have in an outdated form.
// Types and functions are declared in our namespaces, where they hide the system's.
#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#ifndef CL_DEVICE_SPIRV_CAPABILITIES_KHR
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS_KHR 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES_KHR 0x12BB
#endif

#ifndef CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT 0x4232
#define CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT 0x4233
#define CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 0)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT (1 << 1)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT (1 << 2)
#define CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 16)
#define CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT (1 << 17)
#define CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT (1 << 18)
#endif

#ifndef CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT
#define CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT 0x5000
#define CL_MEM_DEVICE_ADDRESS_EXT 0x5001
#define CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT 0x5002
#endif

#ifndef CL_MEM_DEVICE_HANDLE_LIST_KHR
#define CL_MEM_DEVICE_HANDLE_LIST_KHR 0x2051
#define CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR 0x2053
#endif
#ifndef CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
#define CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR 0x2052
#endif
#ifndef CL_SEMAPHORE_EXPORTABLE_KHR
#define CL_SEMAPHORE_EXPORTABLE_KHR 0x2054
#endif

#ifndef CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR
#define CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR 0x1076
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR (1 << 0)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR (1 << 1)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR (1 << 2)
#endif

#ifndef CL_ICD2_TAG_KHR
#define CL_ICD2_TAG_KHR \
  intptr_t { 0x4F50454E434C3331 }
#endif

// The newest headers hide provisional extensions unless CL_ENABLE_BETA_EXTENSIONS is defined, which
// the build does.
#ifndef CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#endif
#ifndef CL_COMMAND_BUFFER_CONTEXT_KHR
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#endif
#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#endif
#ifndef CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#endif
#ifndef CL_MUTABLE_DISPATCH_ASSERTS_KHR
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)
#endif
#undef CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
#define CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR 0

namespace indium {

struct cl_mutable_dispatch_config_khr {
  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const cl_mutable_dispatch_arg_khr* arg_list;
  const cl_mutable_dispatch_arg_khr* arg_svm_list;
  const cl_mutable_dispatch_exec_info_khr* exec_info_list;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
};

namespace api {

cl_int clSetKernelArgDevicePointerEXT(cl_kernel, cl_uint index, cl_ulong address);

cl_int clReImportSemaphoreSyncFdKHR(cl_semaphore_khr, cl_properties*, int descriptor);

// Each clCommand function takes its clEnqueue counterpart's parameters between these.
#define INDIUM_RECORD(name, ...)                                                                  \
  cl_int name(cl_command_buffer_khr, cl_command_queue,                                            \
              const cl_properties* __VA_OPT__(, ) __VA_ARGS__, cl_uint, const cl_sync_point_khr*, \
              cl_sync_point_khr*, cl_mutable_command_khr*)
INDIUM_RECORD(clCommandBarrierWithWaitListKHR);
INDIUM_RECORD(clCommandCopyBufferKHR, cl_mem, cl_mem, size_t, size_t, size_t);
INDIUM_RECORD(clCommandCopyBufferRectKHR, cl_mem, cl_mem, const size_t*, const size_t*,
              const size_t*, size_t, size_t, size_t, size_t);
INDIUM_RECORD(clCommandCopyBufferToImageKHR, cl_mem, cl_mem, size_t, const size_t*, const size_t*);
INDIUM_RECORD(clCommandCopyImageKHR, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*);
INDIUM_RECORD(clCommandCopyImageToBufferKHR, cl_mem, cl_mem, const size_t*, const size_t*, size_t);
INDIUM_RECORD(clCommandFillBufferKHR, cl_mem, const void*, size_t, size_t, size_t);
INDIUM_RECORD(clCommandFillImageKHR, cl_mem, const void*, const size_t*, const size_t*);
INDIUM_RECORD(clCommandNDRangeKernelKHR, cl_kernel, cl_uint, const size_t*, const size_t*,
              const size_t*);
INDIUM_RECORD(clCommandSVMMemcpyKHR, void*, const void*, size_t);
INDIUM_RECORD(clCommandSVMMemFillKHR, void*, const void*, size_t, size_t);
#undef INDIUM_RECORD

cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr, cl_uint num_configs,
                                  const cl_uint* config_types, const void** configs);

}  // namespace api
}  // namespace indium
