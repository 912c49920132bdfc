// cl_khr_command_buffer.
#include "frontend/core/command_buffer.hpp"

#include "frontend/api/enqueue.hpp"
#include "frontend/api/kernel.hpp"
#include "frontend/api/transfers.hpp"

namespace indium::api {
namespace {

// The parameters that all clCommand functions have.
struct Recording {
  cl_command_buffer_khr buffer;
  cl_command_queue queue;
  const cl_properties* properties;
  cl_uint num_waits;
  const cl_sync_point_khr* waits;
  cl_sync_point_khr* point;
  cl_mutable_command_khr* handle;
};

CommandBuffer& checked_buffer(const Recording& call) {
  CommandBuffer& buffer = unwrap<CommandBuffer>(call.buffer);
  require(!call.queue, CL_INVALID_COMMAND_QUEUE, "commands go to the command buffer's one queue");
  require(buffer.state() == CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_OPERATION,
          "the command buffer is finalized");
  for (const cl_sync_point_khr point :
       checked_list(call.waits, call.num_waits, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))
    require(buffer.has(point), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "unknown sync point");
  return buffer;
}

// A whole entry point, for any command but a launch.
cl_int record(const char* name, const Recording& call,
              const std::function<Command(const Queue&)>& build) {
  return guard(name, [&] {
    CommandBuffer& buffer = checked_buffer(call);
    checked_properties(call.properties, {}, CL_INVALID_VALUE);
    require(!call.handle, CL_INVALID_VALUE, "only a launch has a mutable handle");
    const cl_sync_point_khr point = buffer.record(build(buffer.queue()));
    if (call.point) *call.point = point;
  });
}

cl_bitfield checked_bits(const Properties& properties, cl_properties name, cl_bitfield known,
                         cl_bitfield otherwise = 0) {
  const cl_bitfield bits = find_property(properties, name).value_or(otherwise);
  require((bits & ~known) == 0, CL_INVALID_VALUE, "a property has unknown bits");
  return bits;
}

constexpr cl_bitfield known_asserts = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

CommandBuffer::Desc checked_desc(const cl_properties* list) {
  const Properties properties = checked_properties(
      list, {CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR},
      CL_INVALID_VALUE);
  return {checked_bits(properties, CL_COMMAND_BUFFER_FLAGS_KHR,
                       CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR),
          checked_bits(properties, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, known_asserts),
          properties};
}

std::shared_ptr<MutableCommand> checked_launch(CommandBuffer& buffer, const cl_properties* list,
                                               Kernel& kernel, const Grid& grid) {
  const Properties properties = checked_properties(
      list, {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR},
      CL_INVALID_VALUE);
  const cl_bitfield fields = checked_bits(properties, CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                          MutableCommand::all_fields, MutableCommand::all_fields);
  const cl_bitfield asserts =
      checked_bits(properties, CL_MUTABLE_DISPATCH_ASSERTS_KHR, known_asserts) |
      buffer.desc().asserts;
  require(asserts == 0 || grid.local, CL_INVALID_VALUE,
          "an assertion on the number of work-groups needs a local size");
  return std::make_shared<MutableCommand>(buffer, kernel, grid, fields, properties);
}

Queue& checked_queue(const CommandBuffer& buffer, cl_uint count, cl_command_queue* handles) {
  if (checked_list(handles, count).empty()) return buffer.queue();
  require(count == 1, CL_INVALID_VALUE, "a command buffer has one queue");
  Queue& queue = unwrap_in<Queue>(buffer.queue().context(), handles[0]);
  require(&queue.device() == &buffer.queue().device(), CL_INVALID_DEVICE,
          "the queue is of another device");
  return queue;
}

void buffer_info(const CommandBuffer& buffer, cl_uint name, const Reply& reply) {
  const Queue& queue = buffer.queue();
  switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return reply.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return reply.value<cl_command_queue>(queue.handle());
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return reply.value<cl_context>(queue.context().handle());
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
      return reply.value<cl_uint>(buffer.reference_count());
    case CL_COMMAND_BUFFER_STATE_KHR: return reply.value<cl_uint>(buffer.state());
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return reply.list(buffer.desc().properties);
    default: Reply::unknown(name);
  }
}

}  // namespace

extern "C" {

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint num_queues, const cl_command_queue* queues,
                                               const cl_command_buffer_properties_khr* properties,
                                               cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    require(queues && num_queues == 1, CL_INVALID_VALUE, "a command buffer has one queue");
    Queue& queue = unwrap<Queue>(queues[0]);
    return hand_out(std::make_shared<CommandBuffer>(queue, checked_desc(properties)));
  });
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr buffer) {
  return retain<CommandBuffer>(__func__, buffer);
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr buffer) {
  return release<CommandBuffer>(__func__, buffer);
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr buffer) {
  return guard(__func__, [&] { unwrap<CommandBuffer>(buffer).finalize(); });
}

cl_int clEnqueueCommandBufferKHR(cl_uint num_queues, cl_command_queue* queues,
                                 cl_command_buffer_khr handle, cl_uint num_waits,
                                 const cl_event* waits, cl_event* event) {
  return guard(__func__, [&] {
    const CommandBuffer& buffer = unwrap<CommandBuffer>(handle);
    Command command = buffer.instantiate();
    Queue& queue = checked_queue(buffer, num_queues, queues);
    const Ordering ordering{num_waits, waits, event};
    submit(queue, std::move(command), checked_wait_list(queue.context(), ordering), ordering);
  });
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr buffer, cl_command_buffer_info_khr name,
                                 size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] {
    buffer_info(unwrap<CommandBuffer>(buffer), name, {capacity, value, size});
  });
}

}  // extern "C"

cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer_handle, cl_command_queue queue,
                                 const cl_properties* properties, cl_kernel kernel_handle,
                                 cl_uint dimensions, const size_t* offset, const size_t* global,
                                 const size_t* local, cl_uint num_waits,
                                 const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                 cl_mutable_command_khr* handle) {
  return guard(__func__, [&] {
    CommandBuffer& buffer = checked_buffer({buffer_handle, queue, properties, num_waits, waits});
    Kernel& kernel = unwrap_in<Kernel>(buffer.queue().context(), kernel_handle);
    const std::shared_ptr<MutableCommand> launch =
        checked_launch(buffer, properties, kernel, checked_grid(dimensions, offset, global, local));
    const cl_sync_point_khr recorded = buffer.record(launch);
    if (point) *point = recorded;
    if (handle) *handle = launch->handle();
  });
}

cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                       const cl_properties* properties, cl_uint num_waits,
                                       const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                       cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [](const Queue&) { return Command(CL_COMMAND_BARRIER); });
}

cl_int clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem source, cl_mem destination,
                              size_t source_offset, size_t destination_offset, size_t size,
                              cl_uint num_waits, const cl_sync_point_khr* waits,
                              cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return record(
      __func__, {buffer, queue, properties, num_waits, waits, point, handle}, [&](const Queue& q) {
        return copy_buffer(q, source, destination, source_offset, destination_offset, size);
      });
}

cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  const cl_properties* properties, cl_mem source,
                                  cl_mem destination, const size_t* from, const size_t* to,
                                  const size_t* region, size_t from_row_pitch,
                                  size_t from_slice_pitch, size_t to_row_pitch,
                                  size_t to_slice_pitch, cl_uint num_waits,
                                  const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                  cl_mutable_command_khr* handle) {
  return record(
      __func__, {buffer, queue, properties, num_waits, waits, point, handle}, [&](const Queue& q) {
        return copy_buffer_rect(q, source, destination, {from, from_row_pitch, from_slice_pitch},
                                {to, to_row_pitch, to_slice_pitch}, region);
      });
}

cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem source, cl_mem image,
                                     size_t offset, const size_t* origin, const size_t* region,
                                     cl_uint num_waits, const cl_sync_point_khr* waits,
                                     cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [&](const Queue& q) {
                  return copy_buffer_to_image(q, source, image, offset, origin, region);
                });
}

cl_int clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem source, cl_mem destination,
                             const size_t* from, const size_t* to, const size_t* region,
                             cl_uint num_waits, const cl_sync_point_khr* waits,
                             cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return record(
      __func__, {buffer, queue, properties, num_waits, waits, point, handle},
      [&](const Queue& q) { return copy_image(q, source, destination, from, to, region); });
}

cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem image,
                                     cl_mem destination, const size_t* origin, const size_t* region,
                                     size_t offset, cl_uint num_waits,
                                     const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                     cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [&](const Queue& q) {
                  return copy_image_to_buffer(q, image, destination, origin, region, offset);
                });
}

cl_int clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, cl_mem destination,
                              const void* pattern, size_t pattern_size, size_t offset, size_t size,
                              cl_uint num_waits, const cl_sync_point_khr* waits,
                              cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [&](const Queue& q) {
                  return fill_buffer(q, destination, pattern, pattern_size, offset, size);
                });
}

cl_int clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, cl_mem image, const void* color,
                             const size_t* origin, const size_t* region, cl_uint num_waits,
                             const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                             cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [&](const Queue& q) { return fill_image(q, image, color, origin, region); });
}

cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                             const cl_properties* properties, void* destination, const void* source,
                             size_t size, cl_uint num_waits, const cl_sync_point_khr* waits,
                             cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, properties, num_waits, waits, point, handle},
                [&](const Queue& q) {
                  return copy_pointers(CL_COMMAND_SVM_MEMCPY, q, destination, source, size);
                });
}

cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              const cl_properties* properties, void* pointer, const void* pattern,
                              size_t pattern_size, size_t size, cl_uint num_waits,
                              const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                              cl_mutable_command_khr* handle) {
  return record(
      __func__, {buffer, queue, properties, num_waits, waits, point, handle}, [&](const Queue& q) {
        return fill_pointer(CL_COMMAND_SVM_MEMFILL, q, pointer, pattern, pattern_size, size);
      });
}

}  // namespace indium::api
