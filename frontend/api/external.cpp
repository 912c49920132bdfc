// cl_khr_external_memory.
#include "frontend/api/external.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "frontend/api/enqueue.hpp"
#include "util/file.hpp"

namespace indium::api {
namespace {

constexpr cl_uint memory_types[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                    CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR};

Devices checked_importers(const Context& context, const Properties& properties) {
  const auto list = find_list(properties, CL_MEM_DEVICE_HANDLE_LIST_KHR);
  if (!list) return context.devices();
  require(!list->empty(), CL_INVALID_DEVICE, "the list of devices is empty");
  Devices devices;
  for (const cl_properties handle : *list)
    devices.push_back(share(unwrap_device_of(context, reinterpret_cast<cl_device_id>(handle))));
  return devices;
}

// The size of an opaque handle is known only to its driver.
pipe::ExternalMemory checked_handle(const Memory::Desc& desc, cl_uint type) {
  const bool is_image = desc.image.kind != abi::ImageKind::None;
  pipe::ExternalMemory handle{
      .type = type == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR ? pipe::MemoryHandle::DmaBuf
                                                            : pipe::MemoryHandle::Opaque,
      .descriptor = static_cast<int>(find_property(desc.properties, type).value_or(-1)),
      .size = is_image ? desc.image.whole().end() : desc.size};
  // The conformance suite wants this code here, rather than the one for a bad property.
  require(handle.type != pipe::MemoryHandle::Opaque || handle.descriptor >= 0, CL_INVALID_VALUE,
          "the descriptor is negative");
  struct stat file {};
  require(fstat(handle.descriptor, &file) == 0, CL_INVALID_PROPERTY, "the descriptor is not open");
  if (handle.type == pipe::MemoryHandle::Opaque) return handle;

  // A dma-buf's inode has a size but no type, and a memfd's is that of a file.
  require(((file.st_mode & S_IFMT) == 0 && file.st_size != 0) || S_ISREG(file.st_mode),
          CL_INVALID_PROPERTY, "the descriptor is no dma-buf");
  require(handle.size <= static_cast<uint64_t>(file.st_size),
          is_image ? CL_INVALID_IMAGE_SIZE : CL_INVALID_BUFFER_SIZE,
          "the dma-buf is smaller than the object");
  handle.is_read_only = (fcntl(handle.descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  require(!handle.is_read_only || (desc.flags & CL_MEM_READ_ONLY), CL_INVALID_PROPERTY,
          "the descriptor is read-only, but the flags lack CL_MEM_READ_ONLY");
  return handle;
}

Command hand_over(cl_command_type type, Queue& queue, cl_uint count, const cl_mem* handles) {
  std::vector<Place> places;
  for (cl_mem handle : checked_list(handles, count)) {
    Memory& memory = unwrap_in<Memory>(queue.context(), handle, CL_INVALID_MEM_OBJECT);
    const Memory* original = &memory;
    while (original->parent()) original = original->parent();
    require(is_import(original->properties()), CL_INVALID_MEM_OBJECT,
            "an object was not made from external memory");
    require(index_of_nearest(checked_importers(queue.context(), original->properties()),
                             queue.device()) >= 0,
            CL_INVALID_COMMAND_QUEUE, "an object was not imported for the queue's device");
    places.push_back(memory.whole());
  }
  const bool acquires = type == CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR;
  Command command(type);
  command.epilogue = [places = std::move(places), acquires] {
    for (const Place& place : places)
      acquires ? place.storage->acquire(place.box) : place.storage->release(place.box);
  };
  return command;
}

}  // namespace

std::vector<cl_uint> memory_imports(const Device& device) {
  std::vector<cl_uint> types;
  if (device.caps().imports_dma_bufs) types.push_back(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
  if (device.caps().imports_opaque_memory) types.push_back(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
  return types;
}

cl_uint checked_handle_type(const Properties& properties, std::span<const cl_uint> types) {
  cl_uint found = 0;
  for (const cl_uint type : types) {
    if (!find_property(properties, type)) continue;
    require(found == 0, CL_INVALID_PROPERTY, "several external handles are given");
    found = type;
  }
  return found;
}

bool is_import(const Properties& properties) {
  const bool has_handle = checked_handle_type(properties, memory_types) != 0;
  require(has_handle || !find_list(properties, CL_MEM_DEVICE_HANDLE_LIST_KHR), CL_INVALID_PROPERTY,
          "a list of devices is given without an external handle");
  return has_handle;
}

std::shared_ptr<Memory> import_memory(Context& context, Memory::Desc desc,
                                      const void* host_pointer) {
  require((desc.flags & host_pointer_flags) == 0, CL_INVALID_VALUE,
          "external memory takes no host pointer flags");
  require(!host_pointer, CL_INVALID_HOST_PTR, "external memory takes no host_ptr");
  const cl_uint type = checked_handle_type(desc.properties, memory_types);
  const Devices devices = checked_importers(context, desc.properties);
  for (const std::shared_ptr<Device>& device : devices)
    require(std::ranges::count(memory_imports(*device), type) != 0, CL_INVALID_DEVICE,
            "a device cannot import this type of handle");
  const pipe::ExternalMemory handle = checked_handle(desc, type);

  const auto storage = std::make_shared<Storage>(context.roots(), *devices.front(), handle);
  const bool has_address =
      find_property(desc.properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT) == CL_TRUE;
  std::shared_ptr<Memory> memory =
      Object::make_with_destructor_callbacks<Memory>(context, std::move(desc), storage);
  if (has_address) memory->publish_addresses();
  const util::File ours(handle.descriptor);
  return memory;
}

extern "C" {

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint num_waits,
                                             const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& on) {
    return hand_over(CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, on, count, objects);
  });
}

cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint num_waits,
                                             const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& on) {
    return hand_over(CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, on, count, objects);
  });
}

}  // extern "C"
}  // namespace indium::api
