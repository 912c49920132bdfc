// Buffers, and what all memory objects share.
#include "frontend/api/memory.hpp"

#include <bit>

#include "frontend/api/external.hpp"

namespace indium::api {
namespace {

constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

bool uses_svm_pointer(const Memory& memory) {
  return memory.host_pointer() && memory.context().addresses().find(memory.host_pointer());
}

std::vector<cl_ulong> device_addresses(const Memory& memory) {
  require(memory.has_published_addresses(), CL_INVALID_OPERATION,
          "the buffer was created without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
  std::vector<cl_ulong> addresses;
  for (const std::shared_ptr<Device>& device : memory.context().devices())
    addresses.push_back(memory.address(*device));
  return addresses;
}

void memory_info(const Memory& memory, cl_mem_info name, const Reply& reply) {
  switch (name) {
    case CL_MEM_TYPE:
      return reply.value<cl_mem_object_type>(memory.is_pipe() ? CL_MEM_OBJECT_PIPE
                                                              : object_type(memory.image().kind));
    case CL_MEM_FLAGS: return reply.value<cl_mem_flags>(memory.flags());
    case CL_MEM_SIZE: return reply.value<size_t>(memory.size());
    case CL_MEM_HOST_PTR: return reply.value<void*>(memory.host_pointer());
    case CL_MEM_MAP_COUNT: return reply.value<cl_uint>(memory.mappings.count());
    case CL_MEM_REFERENCE_COUNT: return reply.value<cl_uint>(memory.reference_count());
    case CL_MEM_CONTEXT: return reply.value<cl_context>(memory.context().handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.value<cl_mem>(memory.parent() ? memory.parent()->handle() : nullptr);
    case CL_MEM_OFFSET: return reply.value<size_t>(memory.origin());
    case CL_MEM_USES_SVM_POINTER: return reply.value<cl_bool>(uses_svm_pointer(memory));
    case CL_MEM_PROPERTIES: return reply.list(memory.properties());
    case CL_MEM_DEVICE_ADDRESS_EXT: return reply.list(device_addresses(memory));
    default: Reply::unknown(name);
  }
}

}  // namespace

Memory& unwrap_buffer(const Context& context, cl_mem handle) {
  Memory& memory = unwrap_in<Memory>(context, handle);
  require(memory.is_buffer(), CL_INVALID_MEM_OBJECT, "expected a buffer, not an image or a pipe");
  return memory;
}

Memory& unwrap_image(const Context& context, cl_mem handle) {
  Memory& memory = unwrap_in<Memory>(context, handle);
  require(memory.is_image(), CL_INVALID_MEM_OBJECT, "expected an image, not a buffer");
  return memory;
}

cl_mem_flags checked_flags(cl_mem_flags flags) {
  require((flags & ~(kernel_access_flags | host_access_flags | host_pointer_flags)) == 0,
          CL_INVALID_VALUE, "unknown memory flags");
  require(std::popcount(flags & kernel_access_flags) <= 1 &&
              std::popcount(flags & host_access_flags) <= 1 &&
              (!(flags & CL_MEM_USE_HOST_PTR) || std::popcount(flags & host_pointer_flags) == 1),
          CL_INVALID_VALUE, "the memory flags contradict each other");
  return flags;
}

cl_mem_flags checked_view_flags(cl_mem_flags flags, const Memory& parent) {
  checked_flags(flags);
  require(!(flags & host_pointer_flags), CL_INVALID_VALUE,
          "a view inherits its host pointer flags");
  auto own_or_inherited = [&](cl_mem_flags group) {
    return (flags & group ? flags : parent.flags()) & group;
  };
  constexpr cl_mem_flags one_way = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  const cl_mem_flags kernel = own_or_inherited(kernel_access_flags);
  const cl_mem_flags host = own_or_inherited(host_access_flags);
  require(!(parent.flags() & one_way) || (parent.flags() & kernel), CL_INVALID_VALUE,
          "the flags allow kernels more than the parent's do");
  require(!(parent.flags() & host_access_flags) || (parent.flags() & host) ||
              host == CL_MEM_HOST_NO_ACCESS,
          CL_INVALID_VALUE, "the flags allow the host more than the parent's do");
  return kernel | host | (parent.flags() & host_pointer_flags);
}

void check_host_pointer(cl_mem_flags flags, const void* pointer) {
  const bool wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  require(wanted == (pointer != nullptr), CL_INVALID_HOST_PTR, "host_ptr and the flags disagree");
}

void check_host_reads(const Memory& memory) {
  require(!(memory.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)),
          CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
}

void check_host_writes(const Memory& memory) {
  require(!(memory.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
          "the object's flags forbid the host to write it");
}

std::shared_ptr<Memory> make_memory(Context& context, Memory::Desc desc, void* host_pointer,
                                    const Box& host_box) {
  const cl_mem_flags flags = desc.flags;
  if (const std::optional<Allocation> allocation = context.addresses().find(host_pointer)) {
    require(
        allocation->offset_of(host_pointer) + host_box.end() <= allocation->storage->size(),
        desc.image.kind == abi::ImageKind::None ? CL_INVALID_BUFFER_SIZE : CL_INVALID_IMAGE_SIZE,
        "the object runs past the SVM allocation at host_ptr");
    if (flags & CL_MEM_USE_HOST_PTR)
      return Object::make_with_destructor_callbacks<Memory>(context, std::move(desc), *allocation,
                                                            host_pointer);
    allocation->storage->prepare(
        nullptr, Box::linear(allocation->offset_of(host_pointer), host_box.end()), Access::Read);
  }
  std::shared_ptr<Memory> memory = Object::make_with_destructor_callbacks<Memory>(
      context, std::move(desc), flags & CL_MEM_USE_HOST_PTR ? host_pointer : nullptr);
  if (flags & CL_MEM_COPY_HOST_PTR) memory->initialize(host_pointer, host_box);
  return memory;
}

extern "C" {

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties* list,
                                    cl_mem_flags flags, size_t size, void* host_pointer,
                                    cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    const Memory::Desc desc{
        .flags = checked_flags(flags),
        .properties = checked_properties(
            list,
            {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_MEM_DEVICE_HANDLE_LIST_KHR,
             CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR},
            CL_INVALID_PROPERTY),
        .size = size};
    const cl_properties has_address =
        find_property(desc.properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).value_or(CL_FALSE);
    require(has_address <= CL_TRUE, CL_INVALID_PROPERTY,
            "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is not a cl_bool");
    context.check_allocation_size(size);
    if (is_import(desc.properties)) return hand_out(import_memory(context, desc, host_pointer));
    check_host_pointer(flags, host_pointer);

    const std::shared_ptr<Memory> buffer =
        make_memory(context, desc, host_pointer, Box::linear(0, size));
    if (has_address) buffer->publish_addresses();
    return hand_out(buffer);
  });
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_pointer,
                      cl_int* errcode) {
  return clCreateBufferWithProperties(context, nullptr, flags, size, host_pointer, errcode);
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Memory& parent = unwrap<Memory>(handle);
    require(parent.is_buffer() && !parent.parent(), CL_INVALID_MEM_OBJECT,
            "the parent is an image, a pipe or a sub-buffer");
    flags = checked_view_flags(flags, parent);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE, "no region is given");
    const auto& region = *static_cast<const cl_buffer_region*>(info);
    require(region.size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    require(saturating_add(region.origin, region.size) <= parent.size(), CL_INVALID_VALUE,
            "the region is out of bounds");
    require(region.origin % abi::max_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN");
    return hand_out(Object::make_with_destructor_callbacks<Memory>(
        parent, Memory::Desc{.flags = flags, .size = region.size}, region.origin));
  });
}

cl_int clRetainMemObject(cl_mem memory) { return retain<Memory>(__func__, memory); }

cl_int clReleaseMemObject(cl_mem memory) { return release<Memory>(__func__, memory); }

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t capacity, void* value,
                          size_t* size) {
  return guard(__func__, [&] {
    memory_info(unwrap<Memory>(memory), name, {capacity, value, size});
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void (*callback)(cl_mem, void*),
                                        void* user_data) {
  return on_destruction<Memory>(__func__, memory, callback, user_data);
}

}  // extern "C"
}  // namespace indium::api
