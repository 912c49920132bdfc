// Setting a kernel's arguments.
#include <cstring>

#include "frontend/api/kernel.hpp"
#include "frontend/api/memory.hpp"

namespace indium::api {
namespace {

using abi::ArgKind;

bool is_buffer(const abi::KernelArg& arg) {
  return (arg.kind == ArgKind::GlobalPointer && !arg.is_pipe) ||
         arg.kind == ArgKind::ConstantPointer;
}

// The handle that `value` points to; null if it points nowhere.
template <typename Handle>
Handle checked_handle(size_t size, const void* value) {
  require(size == sizeof(Handle), CL_INVALID_ARG_SIZE, "the size is not that of a handle");
  Handle handle = nullptr;
  if (value) std::memcpy(&handle, value, sizeof handle);
  return handle;
}

void check_image(const abi::KernelArg& arg, const Memory& memory) {
  const ImageLayout& image = memory.image();
  require(image.kind == arg.image_kind &&
              (!arg.is_depth_image || image.format.order == abi::ChannelOrder::Depth),
          CL_INVALID_MEM_OBJECT, "the argument is another type of image");
  const cl_mem_flags forbidden = (arg.access != abi::Access::ReadOnly ? CL_MEM_READ_ONLY : 0) |
                                 (arg.access != abi::Access::WriteOnly ? CL_MEM_WRITE_ONLY : 0);
  require(!(memory.flags() & forbidden), CL_INVALID_ARG_VALUE,
          "the image's flags contradict the argument's access qualifier");
}

// Writes the argument's `slot` in the launch block, if it does not depend on the device.
Arguments::Binding checked_binding(const Context& context, const abi::KernelArg& arg,
                                   std::byte* slot, size_t size, const void* value) {
  if (arg.is_pipe) {
    Memory& pipe = unwrap_in<Memory>(context, checked_handle<cl_mem>(size, value));
    require(pipe.is_pipe(), CL_INVALID_MEM_OBJECT, "expected a pipe");
    return share(pipe);
  }
  switch (arg.kind) {
    case ArgKind::Value:
      require(size == arg.size, CL_INVALID_ARG_SIZE, "the size is not that of the argument's type");
      require(value, CL_INVALID_ARG_VALUE, "the value is null");
      std::memcpy(slot, value, size);
      return Arguments::InBlock{};
    case ArgKind::LocalPointer:
      require(!value, CL_INVALID_ARG_VALUE, "a local argument takes no value");
      return Arguments::LocalBytes{size};
    case ArgKind::Sampler: {
      const uint32_t bits =
          unwrap_in<Sampler>(context, checked_handle<cl_sampler>(size, value)).bits();
      std::memcpy(slot, &bits, sizeof bits);
      return Arguments::InBlock{};
    }
    case ArgKind::Image: {
      Memory& image = unwrap_image(context, checked_handle<cl_mem>(size, value));
      check_image(arg, image);
      return share(image);
    }
    default:
      // The size of a null value does not matter.
      if (cl_mem handle = value ? checked_handle<cl_mem>(size, value) : nullptr)
        return share(unwrap_buffer(context, handle));
      std::memset(slot, 0, arg.size);
      return Arguments::InBlock{};
  }
}

template <typename T>
std::vector<T> checked_array(size_t size, const void* value) {
  require(size % sizeof(T) == 0 && (value || size == 0), CL_INVALID_VALUE,
          "the value is null or not a whole number of pointers");
  const auto* first = static_cast<const T*>(value);
  return std::vector<T>(first, first + size / sizeof(T));
}

bool checked_bool(size_t size, const void* value) {
  require(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "the value is not a cl_bool");
  return *static_cast<const cl_bool*>(value);
}

void require_svm(const Kernel& kernel) {
  require(kernel.context().any_device(&Device::has_svm), CL_INVALID_OPERATION,
          "no device has shared virtual memory");
}

}  // namespace

const abi::KernelArg& checked_argument(const Kernel& kernel, cl_uint index) {
  require(index < kernel.info().args.size(), CL_INVALID_ARG_INDEX, "no argument has this index");
  return kernel.info().args[index];
}

void set_argument(const Kernel& kernel, Arguments& arguments, cl_uint index, size_t size,
                  const void* value) {
  const abi::KernelArg& arg = checked_argument(kernel, index);
  arguments.bindings[index] =
      checked_binding(kernel.context(), arg, arguments.block.data() + arg.offset, size, value);
}

void set_pointer_argument(const Kernel& kernel, Arguments& arguments, cl_uint index,
                          const void* pointer) {
  require_svm(kernel);
  require(is_buffer(checked_argument(kernel, index)), CL_INVALID_ARG_VALUE,
          "the argument is not a global or constant pointer");
  arguments.bindings[index] = Arguments::SharedPointer{pointer};
}

void set_exec_info(const Kernel& kernel, Arguments& arguments, cl_kernel_exec_info name,
                   size_t size, const void* value) {
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      require_svm(kernel);
      arguments.svm_pointers = checked_array<const void*>(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      require_svm(kernel);
      arguments.usm_pointers = checked_array<const void*>(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
      arguments.device_addresses = checked_array<uint64_t>(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      require(
          !checked_bool(size, value) || kernel.context().any_device(&Device::shares_host_memory),
          CL_INVALID_OPERATION, "no device has system SVM");
      // A device that shares the host's memory always allows it, as the default says.
      checked_bool(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      require_svm(kernel);
      arguments.reaches_all_usm |= checked_bool(size, value);
      return;
    default: Reply::unknown(name);
  }
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index, cl_ulong address) {
  return guard(__func__, [&] {
    Kernel& kernel = unwrap<Kernel>(handle);
    const abi::KernelArg& arg = checked_argument(kernel, index);
    require(arg.kind == ArgKind::GlobalPointer && !arg.is_pipe, CL_INVALID_ARG_INDEX,
            "the argument is not a global pointer");
    kernel.arguments.bindings[index] = Arguments::DeviceAddress{address};
  });
}

extern "C" {

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return guard(__func__, [&] {
    Kernel& kernel = unwrap<Kernel>(handle);
    set_argument(kernel, kernel.arguments, index, size, value);
  });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return guard(__func__, [&] {
    Kernel& kernel = unwrap<Kernel>(handle);
    set_pointer_argument(kernel, kernel.arguments, index, pointer);
  });
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                           const void* value) {
  return guard(__func__, [&] {
    Kernel& kernel = unwrap<Kernel>(handle);
    set_exec_info(kernel, kernel.arguments, name, size, value);
  });
}

}  // extern "C"
}  // namespace indium::api
