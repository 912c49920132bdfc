// Shared virtual memory.
#include "frontend/api/enqueue.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/api/transfers.hpp"

namespace indium::api {
namespace {

void check_svm_flags(cl_svm_mem_flags flags) {
  require((flags & ~(kernel_access_flags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)) == 0,
          CL_INVALID_VALUE, "unknown SVM flags");
  checked_flags(flags & kernel_access_flags);
  require(!(flags & CL_MEM_SVM_ATOMICS) || (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER), CL_INVALID_VALUE,
          "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
}

}  // namespace

Place checked_shared_place(const Queue& queue, const void* pointer, size_t size) {
  require(queue.device().has_svm(), CL_INVALID_OPERATION,
          "the device has no shared virtual memory");
  require(pointer, CL_INVALID_VALUE, "a pointer is null");
  const std::optional<Allocation> allocation = queue.context().addresses().find(pointer);
  if (!allocation) return checked_host_place(pointer, Box::linear(0, size));
  const Box box = Box::linear(allocation->offset_of(pointer), size);
  require(box.end() <= allocation->storage->size(), CL_INVALID_VALUE,
          "the region runs past its allocation");
  return {allocation->storage, box};
}

Command copy_pointers(cl_command_type type, const Queue& queue, void* destination,
                      const void* source, size_t size) {
  return checked_copy(type, queue, checked_shared_place(queue, destination, size),
                      checked_shared_place(queue, source, size));
}

Command fill_pointer(cl_command_type type, const Queue& queue, void* destination,
                     const void* pattern, size_t pattern_size, size_t size) {
  Place place = checked_shared_place(queue, destination, size);
  require(place.storage || queue.device().shares_host_memory(), CL_INVALID_VALUE,
          "the pointer is outside all allocations, and the device has no system SVM");
  return Command::fill(
      type, queue.device(), std::move(place),
      checked_pattern(pattern, pattern_size, reinterpret_cast<uintptr_t>(destination), size));
}

extern "C" {

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guard(__func__, nullptr, [&] {
    Context& context = unwrap<Context>(handle);
    check_svm_flags(flags);
    require(
        !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) || context.any_device(&Device::shares_host_memory),
        CL_INVALID_VALUE, "no device has fine-grained SVM");
    return context.allocate_shared({.flags = flags}, size, alignment);
  });
}

void clSVMFree(cl_context context, void* pointer) {
  guard(__func__, [&] {
    require(!pointer || unwrap<Context>(context).addresses().remove(pointer), CL_INVALID_VALUE,
            "no allocation starts at the pointer");
  });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void** pointers,
                        void (*callback)(cl_command_queue, cl_uint, void**, void*), void* user_data,
                        cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    require(q.device().has_svm(), CL_INVALID_OPERATION, "the device has no shared virtual memory");
    const std::span<void*> given = checked_list(pointers, count);
    Command command(CL_COMMAND_SVM_FREE);
    command.epilogue = [=, &q, list = std::vector(given.begin(), given.end())]() mutable {
      if (callback) return callback(queue, count, list.data(), user_data);
      for (void* pointer : list) q.context().addresses().remove(pointer);
    };
    return command;
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* destination,
                          const void* source, size_t size, cl_uint num_waits, const cl_event* waits,
                          cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event, blocking}, [&](Queue& q) {
    return copy_pointers(CL_COMMAND_SVM_MEMCPY, q, destination, source, size);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* pointer, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint num_waits,
                           const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    return fill_pointer(CL_COMMAND_SVM_MEMFILL, q, pointer, pattern, pattern_size, size);
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return guard(__func__, [&] {
    Queue& q = unwrap<Queue>(queue);
    const Ordering ordering{num_waits, waits, event, blocking};
    Events after = checked_wait_list(q.context(), ordering);
    const Place place = checked_shared_place(q, pointer, size);
    require(size != 0, CL_INVALID_VALUE, "the size is zero");
    check_map_flags(flags);
    const std::optional<Allocation> allocation = q.context().addresses().find(pointer);
    submit_map(CL_COMMAND_SVM_MAP, q, allocation ? allocation->mappings.get() : nullptr, pointer,
               place, flags, std::move(after), ordering);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint num_waits,
                         const cl_event* waits, cl_event* event) {
  return guard(__func__, [&] {
    Queue& q = unwrap<Queue>(queue);
    const Ordering ordering{num_waits, waits, event};
    const Events after = checked_wait_list(q.context(), ordering);
    checked_shared_place(q, pointer, 0);
    const std::optional<Allocation> allocation = q.context().addresses().find(pointer);
    if (!allocation || !submit_unmap(CL_COMMAND_SVM_UNMAP, q, *allocation->mappings, pointer,
                                     allocation->storage, after, ordering))
      submit(q, Command(CL_COMMAND_SVM_UNMAP), after, ordering);
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void** pointers,
                              const size_t* sizes, cl_mem_migration_flags flags, cl_uint num_waits,
                              const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    require(pointers && count != 0, CL_INVALID_VALUE, "no pointer is given");
    std::vector<Place> places;
    for (cl_uint i = 0; i < count; ++i) {
      Place& place =
          places.emplace_back(checked_shared_place(q, pointers[i], sizes ? sizes[i] : 0));
      if (place.storage && place.box.empty()) place.box = Box::linear(0, place.storage->size());
    }
    return migrate(CL_COMMAND_SVM_MIGRATE_MEM, places, flags);
  });
}

}  // extern "C"
}  // namespace indium::api
