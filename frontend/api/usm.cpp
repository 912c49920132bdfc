// cl_intel_unified_shared_memory. Device allocations work as coarse-grained SVM does. Host and
// shared ones stay in the host's memory.
#include "frontend/api/enqueue.hpp"
#include "frontend/api/transfers.hpp"

namespace indium::api {
namespace {

cl_mem_alloc_flags_intel checked_allocation_flags(const cl_mem_properties_intel* list,
                                                  cl_uint type) {
  const cl_properties flags =
      find_property(checked_properties(list, {CL_MEM_ALLOC_FLAGS_INTEL}, CL_INVALID_PROPERTY),
                    CL_MEM_ALLOC_FLAGS_INTEL)
          .value_or(0);
  const cl_properties placement = flags & ~CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
  require(placement == 0 || (type == CL_MEM_TYPE_SHARED_INTEL &&
                             (placement == CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL ||
                              placement == CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)),
          CL_INVALID_PROPERTY, "the flags do not suit this kind of allocation");
  return flags;
}

void* allocate(cl_uint type, cl_context context_handle, cl_device_id device_handle,
               const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  Context& context = unwrap<Context>(context_handle);
  Allocation allocation{.type = type, .flags = checked_allocation_flags(properties, type)};
  if (device_handle || type == CL_MEM_TYPE_DEVICE_INTEL) {
    allocation.device = share(unwrap_device_of(context, device_handle));
    require(allocation.device->has_svm(), CL_INVALID_OPERATION,
            "the device has no unified shared memory");
  }
  return context.allocate_shared(std::move(allocation), size, alignment);
}

std::optional<Allocation> find_usm(Context& context, const void* pointer) {
  std::optional<Allocation> allocation = context.addresses().find(pointer);
  return allocation && allocation->type != Allocation::svm ? allocation : std::nullopt;
}

void free_usm(Context& context, void* pointer) {
  require(!pointer || (find_usm(context, pointer) && context.addresses().remove(pointer)),
          CL_INVALID_VALUE, "no allocation starts at the pointer");
}

void allocation_info(const Allocation& allocation, cl_mem_info_intel name, const Reply& reply) {
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL: return reply.value<cl_uint>(allocation.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return reply.value<uintptr_t>(allocation.address);
    case CL_MEM_ALLOC_SIZE_INTEL:
      return reply.value<size_t>(allocation.storage ? allocation.storage->size() : 0);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return reply.value<cl_device_id>(allocation.device ? allocation.device->handle() : nullptr);
    case CL_MEM_ALLOC_FLAGS_INTEL: return reply.value<cl_bitfield>(allocation.flags);
    default: Reply::unknown(name);
  }
}

}  // namespace

extern "C" {

void* clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel* properties,
                          size_t size, cl_uint alignment, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    return allocate(CL_MEM_TYPE_HOST_INTEL, context, nullptr, properties, size, alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    return allocate(CL_MEM_TYPE_DEVICE_INTEL, context, device, properties, size, alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel* properties, size_t size,
                            cl_uint alignment, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    return allocate(CL_MEM_TYPE_SHARED_INTEL, context, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context context, void* pointer) {
  return guard(__func__, [&] { free_usm(unwrap<Context>(context), pointer); });
}

// Any kernel may reach the memory through a stored pointer, so this waits for them all.
cl_int clMemBlockingFreeINTEL(cl_context handle, void* pointer) {
  return guard(__func__, [&] {
    Context& context = unwrap<Context>(handle);
    if (find_usm(context, pointer)) finish_all_queues(context);
    free_usm(context, pointer);
  });
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void* pointer, cl_mem_info_intel name,
                              size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] {
    const Allocation unknown{.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    allocation_info(find_usm(unwrap<Context>(context), pointer).value_or(unknown), name,
                    {capacity, value, size});
  });
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void* pointer, const void* pattern,
                             size_t pattern_size, size_t size, cl_uint num_waits,
                             const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return fill_pointer(CL_COMMAND_MEMFILL_INTEL, q, pointer, pattern, pattern_size, size);
  });
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void* pointer, cl_int value, size_t size,
                            cl_uint num_waits, const cl_event* waits, cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  return clEnqueueMemFillINTEL(queue, pointer, &byte, 1, size, num_waits, waits, event);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void* destination,
                            const void* source, size_t size, cl_uint num_waits,
                            const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    return copy_pointers(CL_COMMAND_MEMCPY_INTEL, q, destination, source, size);
  });
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void* pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint num_waits,
                                const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    const Place place = checked_shared_place(q, pointer, size);
    return migrate(CL_COMMAND_MIGRATEMEM_INTEL, {&place, 1}, flags);
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void* pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint num_waits, const cl_event* waits,
                               cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    checked_shared_place(q, pointer, size);
    require(advice == 0, CL_INVALID_VALUE, "the extension defines no advice");
    return Command(CL_COMMAND_MEMADVISE_INTEL);
  });
}

}  // extern "C"
}  // namespace indium::api
