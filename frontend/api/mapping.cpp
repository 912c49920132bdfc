// Mapping and migration: commands that only change where the current bytes are.
#include "frontend/api/enqueue.hpp"
#include "frontend/api/memory.hpp"
#include "frontend/api/transfers.hpp"
#include "frontend/check/hazards.hpp"

namespace indium::api {
namespace {

constexpr cl_map_flags writing_flags = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

void* map(cl_command_type type, Queue& queue, Memory& memory, const Box& box, cl_map_flags flags,
          const Ordering& ordering) {
  check_map_flags(flags);
  if (flags & CL_MAP_READ) check_host_reads(memory);
  if (flags & writing_flags) check_host_writes(memory);
  Events waits = checked_wait_list(queue.context(), ordering);

  void* pointer = memory.host_memory() + box.offset;
  submit_map(type, queue, &memory.mappings, pointer, memory.place(box), flags, std::move(waits),
             ordering);
  return pointer;
}

}  // namespace

void check_map_flags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0,
          CL_INVALID_VALUE, "the map flags are unknown or contradict each other");
}

void submit_map(cl_command_type type, Queue& queue, Mappings* mappings, const void* pointer,
                const Place& place, cl_map_flags flags, Events waits, const Ordering& ordering) {
  if (place.storage && flags != CL_MAP_READ) place.storage->check_allows(Access::Overwrite);
  Command command(type);
  command.use_on_host(place,
                      flags & CL_MAP_WRITE_INVALIDATE_REGION ? Access::Overwrite : Access::Read);
  const std::optional<Allocation> shared =
      queue.context().hazards() ? queue.context().addresses().find(pointer) : std::nullopt;
  const bool is_exclusive = mappings && !(shared && (shared->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER));
  if (is_exclusive) command.touch(place, flags != CL_MAP_READ);
  if (check::Hazards* hazards = queue.context().hazards(); hazards && is_exclusive)
    hazards->map(pointer, check::Touch::of(place.storage, place.box, flags != CL_MAP_READ));
  // Nothing may fail once the application has the command's event. No flags allow everything.
  if (mappings) mappings->add({pointer, place.box, flags != CL_MAP_READ});
  try {
    submit(queue, std::move(command), std::move(waits), ordering);
  } catch (const std::exception&) {
    if (mappings) mappings->take(pointer);
    if (check::Hazards* hazards = queue.context().hazards()) hazards->unmap(pointer);
    throw;
  }
}

bool submit_unmap(cl_command_type type, Queue& queue, Mappings& mappings, const void* pointer,
                  std::shared_ptr<Storage> storage, Events waits, const Ordering& ordering) {
  const std::optional<Mappings::Mapping> mapping = mappings.take(pointer);
  if (!mapping) return false;
  try {
    Command command(type);
    if (check::Hazards* hazards = queue.context().hazards(); hazards && hazards->unmap(pointer))
      command.touch({storage, mapping->box}, mapping->writes);
    if (mapping->writes) command.use_on_host({std::move(storage), mapping->box}, Access::Overwrite);
    submit(queue, std::move(command), std::move(waits), ordering);
  } catch (const std::exception&) {
    mappings.add(*mapping);  // The application may try again.
    throw;
  }
  return true;
}

Command migrate(cl_command_type type, std::span<const Place> places, cl_mem_migration_flags flags) {
  require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0,
          CL_INVALID_VALUE, "unknown migration flags");
  const Access access =
      flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? Access::Overwrite : Access::Read;
  Command command(type);
  for (const Place& place : places) {
    if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
      command.use_on_host(place, access);
    else
      command.use_on_device(place, access);
  }
  return command;
}

extern "C" {

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint num_waits,
                         const cl_event* waits, cl_event* event, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Queue& q = unwrap<Queue>(queue);
    Memory& buffer = unwrap_buffer(q.context(), handle);
    const Box box = Box::linear(offset, size);
    require(size != 0 && box.end() <= buffer.size(), CL_INVALID_VALUE,
            "the region is empty or out of bounds");
    return map(CL_COMMAND_MAP_BUFFER, q, buffer, box, flags, {num_waits, waits, event, blocking});
  });
}

void* clEnqueueMapImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row_pitch,
                        size_t* slice_pitch, cl_uint num_waits, const cl_event* waits,
                        cl_event* event, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Queue& q = unwrap<Queue>(queue);
    Memory& image = unwrap_image(q.context(), handle);
    const Box box = checked_image_box(q, image, origin, region);
    const bool has_slices = image.image().has_slices();
    require(row_pitch && (slice_pitch || !has_slices), CL_INVALID_VALUE,
            "there is nowhere to return a pitch");
    void* pointer =
        map(CL_COMMAND_MAP_IMAGE, q, image, box, flags, {num_waits, waits, event, blocking});
    *row_pitch = box.row_pitch;
    if (slice_pitch) *slice_pitch = has_slices ? box.slice_pitch : 0;
    return pointer;
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void* pointer,
                               cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return guard(__func__, [&] {
    Queue& q = unwrap<Queue>(queue);
    const Ordering ordering{num_waits, waits, event};
    Events after = checked_wait_list(q.context(), ordering);
    Memory& memory = unwrap_in<Memory>(q.context(), handle);
    require(submit_unmap(CL_COMMAND_UNMAP_MEM_OBJECT, q, memory.mappings, pointer,
                         memory.whole().storage, std::move(after), ordering),
            CL_INVALID_VALUE, "the pointer is not a mapping of the object");
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                  cl_mem_migration_flags flags, cl_uint num_waits,
                                  const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    require(handles && count != 0, CL_INVALID_VALUE, "no memory object is given");
    std::vector<Place> places;
    for (cl_mem handle : std::span(handles, count))
      places.push_back(unwrap_in<Memory>(q.context(), handle).whole());
    return migrate(CL_COMMAND_MIGRATE_MEM_OBJECTS, places, flags);
  });
}

}  // extern "C"
}  // namespace indium::api
