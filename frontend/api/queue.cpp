// Queues, markers and barriers.
#include "frontend/api/enqueue.hpp"

namespace indium::api {
namespace {

bool describes_device_queue(cl_command_queue_properties flags) {
  return (flags & ~(CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE)) ==
         (CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

cl_command_queue make_queue(Context& context, Device& device, cl_command_queue_properties flags,
                            Properties properties) {
  require((flags & ~Queue::supported_flags) == 0, CL_INVALID_VALUE, "unknown queue properties");
  return hand_out(Queue::make(context, device, flags, std::move(properties)));
}

void queue_info(const Queue& queue, cl_command_queue_info name, const Reply& reply) {
  switch (name) {
    case CL_QUEUE_CONTEXT: return reply.value<cl_context>(queue.context().handle());
    case CL_QUEUE_DEVICE: return reply.value<cl_device_id>(queue.device().handle());
    case CL_QUEUE_REFERENCE_COUNT: return reply.value<cl_uint>(queue.reference_count());
    case CL_QUEUE_PROPERTIES: return reply.value<cl_command_queue_properties>(queue.flags());
    case CL_QUEUE_PROPERTIES_ARRAY: return reply.list(queue.properties());
    case CL_QUEUE_DEVICE_DEFAULT: return reply.value<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE: fail(CL_INVALID_COMMAND_QUEUE, "only device queues have a size");
    default: Reply::unknown(name);
  }
}

}  // namespace

Events checked_wait_list(const Context& context, const Ordering& ordering) {
  Events events;
  for (cl_event handle :
       checked_list(ordering.waits, ordering.num_waits, CL_INVALID_EVENT_WAIT_LIST))
    events.push_back(share(unwrap_in<Event>(context, handle, CL_INVALID_EVENT_WAIT_LIST)));
  return events;
}

void submit(Queue& queue, Command command, Events waits, const Ordering& ordering) {
  const std::shared_ptr<Event> event = queue.enqueue(std::move(command), std::move(waits));
  if (ordering.blocking) {
    const cl_int status = event->wait();
    require(status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, status,
            "an event in the wait list failed");
    queue.check_faults();
    require(status == CL_COMPLETE, status, "the command failed");
  }
  if (ordering.event) *ordering.event = hand_out(event);
}

extern "C" {

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    return make_queue(context, unwrap_device_of(context, device), flags, {});
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context_handle,
                                                    cl_device_id device_handle,
                                                    const cl_queue_properties* list,
                                                    cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(context_handle);
    Device& device = unwrap_device_of(context, device_handle);
    Properties properties =
        checked_properties(list, {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE}, CL_INVALID_VALUE);
    const cl_properties flags = find_property(properties, CL_QUEUE_PROPERTIES).value_or(0);
    require(!describes_device_queue(flags), CL_INVALID_QUEUE_PROPERTIES,
            "device queues are not supported");
    require(!find_property(properties, CL_QUEUE_SIZE), CL_INVALID_VALUE,
            "only device queues have a size");
    return make_queue(context, device, flags, std::move(properties));
  });
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return retain<Queue>(__func__, queue); }

cl_int clReleaseCommandQueue(cl_command_queue queue) { return release<Queue>(__func__, queue); }

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void* value, size_t* size) {
  return guard(__func__, [&] { queue_info(unwrap<Queue>(queue), name, {capacity, value, size}); });
}

// Commands are never held back, so there is nothing to flush.
cl_int clFlush(cl_command_queue queue) {
  return guard(__func__, [&] { unwrap<Queue>(queue); });
}

cl_int clFinish(cl_command_queue handle) {
  return guard(__func__, [&] {
    Queue& queue = unwrap<Queue>(handle);
    queue.finish();
    queue.check_faults();
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint num_waits, const cl_event* waits,
                                   cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event},
                 [](Queue&) { return Command(CL_COMMAND_MARKER); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint num_waits,
                                    const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event},
                 [](Queue&) { return Command(CL_COMMAND_BARRIER); });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return enqueue(__func__, queue, {0, nullptr, event}, [&](Queue&) {
    require(event, CL_INVALID_VALUE, "event is null");
    return Command(CL_COMMAND_MARKER);
  });
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint num_events, const cl_event* events) {
  return guard(__func__, [&] {
    Queue& queue = unwrap<Queue>(handle);
    queue.enqueue(Command(CL_COMMAND_BARRIER),
                  checked_events(&queue.context(), num_events, events));
  });
}

}  // extern "C"
}  // namespace indium::api
