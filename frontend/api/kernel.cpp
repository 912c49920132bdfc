// Creating and querying kernels.
#include "frontend/api/kernel.hpp"

#include <algorithm>

#include "frontend/core/launch.hpp"
#include "util/text.hpp"

namespace indium::api {
namespace {

const KernelCode& checked_code(const Kernel& kernel, cl_device_id handle) {
  const Devices& devices = kernel.program().devices();
  require(handle || devices.size() == 1, CL_INVALID_DEVICE, "the kernel has several devices");
  const Device& device = handle ? unwrap<Device>(handle) : *devices.front();
  const KernelCode* code = kernel.find_code(device);
  require(code, CL_INVALID_DEVICE, "the kernel has not been built for the device");
  return *code;
}

// They belong to the source, which binaries and SPIR-V do not have.
std::string attributes(const Kernel& kernel) {
  std::string text;
  const Program::Origin origin = kernel.program().origin();
  if (origin == Program::Origin::Il || origin == Program::Origin::Binary) return text;
  auto add = [&](const char* name, const std::string& value) {
    text += util::concat(text.empty() ? "" : " ", name, '(', value, ')');
  };
  auto add_size = [&](const char* name, const abi::Extent3& size) {
    if (size[0] != 0) add(name, util::concat(size[0], ',', size[1], ',', size[2]));
  };
  const abi::KernelInfo& info = kernel.info();
  add_size("reqd_work_group_size", info.required_group_size);
  add_size("work_group_size_hint", info.group_size_hint);
  if (!info.vector_type_hint.empty()) add("vec_type_hint", info.vector_type_hint);
  if (info.required_sub_group_size != 0)
    add("intel_reqd_sub_group_size", util::concat(info.required_sub_group_size));
  return text;
}

void kernel_info(const Kernel& kernel, cl_kernel_info name, const Reply& reply) {
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return reply.text(kernel.info().name);
    case CL_KERNEL_NUM_ARGS: return reply.value<cl_uint>(kernel.info().args.size());
    case CL_KERNEL_REFERENCE_COUNT: return reply.value<cl_uint>(kernel.reference_count());
    case CL_KERNEL_CONTEXT: return reply.value<cl_context>(kernel.context().handle());
    case CL_KERNEL_PROGRAM: return reply.value<cl_program>(kernel.program().handle());
    case CL_KERNEL_ATTRIBUTES: return reply.text(attributes(kernel));
    default: Reply::unknown(name);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(abi::ArgKind kind) {
  switch (kind) {
    case abi::ArgKind::GlobalPointer:
    case abi::ArgKind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case abi::ArgKind::ConstantPointer: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case abi::ArgKind::LocalPointer: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier access_qualifier(abi::Access access) {
  switch (access) {
    case abi::Access::ReadOnly: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case abi::Access::WriteOnly: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case abi::Access::ReadWrite: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

cl_kernel_arg_type_qualifier type_qualifier(const abi::KernelArg& arg) {
  const bool is_const = arg.is_const || arg.kind == abi::ArgKind::ConstantPointer;
  return (is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (arg.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (arg.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0) |
         (arg.is_pipe ? CL_KERNEL_ARG_TYPE_PIPE : 0);
}

void argument_info(const Kernel& kernel, cl_uint index, cl_kernel_arg_info name,
                   const Reply& reply) {
  const abi::KernelArg& arg = checked_argument(kernel, index);
  require(!arg.type_name.empty() || (name == CL_KERNEL_ARG_NAME && !arg.name.empty()),
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program's SPIR-V does not describe the argument");
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return reply.value<cl_uint>(address_qualifier(arg.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return reply.value<cl_uint>(access_qualifier(arg.access));
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return reply.value<cl_bitfield>(type_qualifier(arg));
    case CL_KERNEL_ARG_TYPE_NAME: return reply.text(arg.type_name);
    case CL_KERNEL_ARG_NAME: return reply.text(arg.name);
    default: Reply::unknown(name);
  }
}

void work_group_info(const Kernel& kernel, const KernelCode& code, cl_kernel_work_group_info name,
                     const Reply& reply) {
  switch (name) {
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return reply.list(code.info().required_group_size);
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply.value<cl_ulong>(local_memory_size(code.info(), kernel.arguments) +
                                   code.limits().added_local_size);
    case CL_KERNEL_WORK_GROUP_SIZE: return reply.value<size_t>(code.limits().max_group_size);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(code.limits().preferred_group_multiple);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return reply.value<cl_ulong>(code.limits().private_size);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:  // An upper bound.
      return reply.value<cl_ulong>(code.limits().private_size + code.limits().stack_size);
    case CL_KERNEL_GLOBAL_WORK_SIZE: fail(CL_INVALID_VALUE, "the kernel is not a built-in one");
    default: Reply::unknown(name);
  }
}

// The number of work-items in a local size of one to three dimensions.
uint64_t checked_group_size(util::ByteView input) {
  abi::Extent3 local{1, 1, 1};
  require(input.data() && !input.empty() && input.size() % sizeof(size_t) == 0 &&
              input.size() <= sizeof local,
          CL_INVALID_VALUE, "the input is not a local size");
  std::ranges::copy(input, std::as_writable_bytes(std::span(local)).begin());
  return volume(local);
}

// All zeros if no local size gives that many sub-groups.
void reply_with_local_size(const KernelCode& code, util::ByteView input, const Reply& reply) {
  require(input.size() == sizeof(size_t), CL_INVALID_VALUE, "the input is not a count");
  const uint64_t count = checked_group_size(input);
  const pipe::ShaderLimits limits = code.limits();
  abi::Extent3 local = code.info().required_group_size;
  if (local[0] == 0) local = {saturating_multiply(count, limits.sub_group_size), 1, 1};
  if (count == 0 || volume(local) > limits.max_group_size ||
      util::divide_up(volume(local), limits.sub_group_size) != count)
    local = {};
  const size_t dimensions = std::clamp<size_t>(reply.capacity() / sizeof(size_t), 1, local.size());
  reply.list(std::span(local).first(reply.capacity() == 0 ? local.size() : dimensions));
}

void sub_group_info(const KernelCode& code, cl_kernel_sub_group_info name, util::ByteView input,
                    const Reply& reply) {
  require(!code.executable->caps().sub_group_sizes.empty(), CL_INVALID_OPERATION,
          "the device has no sub-groups");
  const pipe::ShaderLimits limits = code.limits();
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      checked_group_size(input);
      return reply.value<size_t>(limits.sub_group_size);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return reply.value<size_t>(util::divide_up(checked_group_size(input), limits.sub_group_size));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return reply_with_local_size(code, input, reply);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return reply.value<size_t>(util::divide_up(limits.max_group_size, limits.sub_group_size));
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return reply.value<size_t>(code.info().required_sub_group_size);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return reply.value<size_t>(code.info().required_sub_group_count);
    default: Reply::unknown(name);
  }
}

// Leaves out those that differ between devices.
std::vector<std::shared_ptr<Kernel>> all_kernels(Program& program) {
  const Builds builds = program.builds();
  std::vector<std::shared_ptr<Kernel>> kernels;
  for (const abi::KernelInfo& info : first_executable(builds).kernels()) {
    try {
      kernels.push_back(std::make_shared<Kernel>(program, info.name));
    } catch (const Error& error) {
      if (error.code() != CL_INVALID_KERNEL_DEFINITION) throw;
    }
  }
  return kernels;
}

}  // namespace

extern "C" {

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Program& program = unwrap<Program>(handle);
    require(name, CL_INVALID_VALUE, "the name is null");
    const auto kernel = std::make_shared<Kernel>(program, name);
    kernel->expect_launch();
    return hand_out(kernel);
  });
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel* out,
                                cl_uint* count) {
  return guard(__func__, [&] {
    const std::vector<std::shared_ptr<Kernel>> kernels = all_kernels(unwrap<Program>(program));
    require(!out || capacity >= kernels.size(), CL_INVALID_VALUE, "num_kernels is too small");
    if (out) std::ranges::transform(kernels, out, hand_out<Kernel>);
    if (count) *count = kernels.size();
  });
}

cl_kernel clCloneKernel(cl_kernel handle, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    const Kernel& original = unwrap<Kernel>(handle);
    const auto clone = std::make_shared<Kernel>(original.program(), original.info().name);
    clone->arguments = original.arguments;
    return hand_out(clone);
  });
}

cl_int clRetainKernel(cl_kernel kernel) { return retain<Kernel>(__func__, kernel); }

cl_int clReleaseKernel(cl_kernel kernel) { return release<Kernel>(__func__, kernel); }

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void* value,
                       size_t* size) {
  return guard(__func__, [&] {
    kernel_info(unwrap<Kernel>(kernel), name, {capacity, value, size});
  });
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void* value, size_t* size) {
  return guard(__func__, [&] {
    argument_info(unwrap<Kernel>(kernel), index, name, {capacity, value, size});
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void* value,
                                size_t* size) {
  return guard(__func__, [&] {
    const Kernel& kernel = unwrap<Kernel>(handle);
    work_group_info(kernel, checked_code(kernel, device), name, {capacity, value, size});
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_size, const void* input, size_t capacity, void* value,
                               size_t* size) {
  return guard(__func__, [&] {
    sub_group_info(checked_code(unwrap<Kernel>(kernel), device), name, bytes_at(input, input_size),
                   {capacity, value, size});
  });
}

}  // extern "C"
}  // namespace indium::api
