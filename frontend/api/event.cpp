#include "frontend/api/enqueue.hpp"

namespace indium::api {
namespace {

void event_info(const Event& event, cl_event_info name, const Reply& reply) {
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply.value<cl_command_queue>(event.queue() ? event.queue()->handle() : nullptr);
    case CL_EVENT_CONTEXT: return reply.value<cl_context>(event.context().handle());
    case CL_EVENT_COMMAND_TYPE: return reply.value<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      // A forked child must not poll for ever.
      if (event.status() > CL_COMPLETE) event.context().graph().check_not_torn();
      return reply.value<cl_int>(event.reveal_status());
    case CL_EVENT_REFERENCE_COUNT: return reply.value<cl_uint>(event.reference_count());
    default: Reply::unknown(name);
  }
}

void profiling_info(const Event& event, cl_profiling_info name, const Reply& reply) {
  require(event.queue() && event.queue()->profiles(), CL_PROFILING_INFO_NOT_AVAILABLE,
          "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
  require(event.reveal_status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
          "the command is not complete");
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return reply.value<cl_ulong>(event.times().queued);
    case CL_PROFILING_COMMAND_SUBMIT: return reply.value<cl_ulong>(event.times().submitted);
    case CL_PROFILING_COMMAND_START: return reply.value<cl_ulong>(event.times().started);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return reply.value<cl_ulong>(event.times().ended);
    default: Reply::unknown(name);
  }
}

}  // namespace

Events checked_events(const Context* context, cl_uint count, const cl_event* handles) {
  require(handles && count != 0, CL_INVALID_VALUE, "no event is given");
  if (!context) context = &unwrap<Event>(handles[0]).context();
  Events events;
  for (cl_event handle : std::span(handles, count))
    events.push_back(share(unwrap_in<Event>(*context, handle)));
  return events;
}

extern "C" {

cl_event clCreateUserEvent(cl_context context, cl_int* errcode) {
  return guard(__func__, errcode,
               [&] { return hand_out(std::make_shared<Event>(share(unwrap<Context>(context)))); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return guard(__func__, [&] {
    Event& event = unwrap<Event>(handle);
    require(event.type() == CL_COMMAND_USER, CL_INVALID_EVENT, "not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status is neither complete nor an error");
    event.set_user_status(status);
  });
}

cl_int clRetainEvent(cl_event event) { return retain<Event>(__func__, event); }

cl_int clReleaseEvent(cl_event event) { return release<Event>(__func__, event); }

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return guard(__func__, [&] {
    bool all_complete = true;
    for (const std::shared_ptr<Event>& event : checked_events(nullptr, count, handles))
      all_complete &= event->wait() == CL_COMPLETE;
    require(all_complete, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event failed");
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int trigger,
                          void (*callback)(cl_event, cl_int, void*), void* user_data) {
  return guard(__func__, [&] {
    Event& event = unwrap<Event>(handle);
    require(callback, CL_INVALID_VALUE, "the callback is null");
    require(trigger == CL_SUBMITTED || trigger == CL_RUNNING || trigger == CL_COMPLETE,
            CL_INVALID_VALUE, "no callback can wait for this status");
    event.add_callback(trigger, [=](cl_int status) { callback(handle, status, user_data); });
  });
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void* value,
                      size_t* size) {
  return guard(__func__, [&] { event_info(unwrap<Event>(event), name, {capacity, value, size}); });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void* value,
                               size_t* size) {
  return guard(__func__, [&] {
    profiling_info(unwrap<Event>(event), name, {capacity, value, size});
  });
}

}  // extern "C"
}  // namespace indium::api
