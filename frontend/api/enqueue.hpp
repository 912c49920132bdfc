// What the clEnqueue functions share.
#pragma once

#include "frontend/api/entry.hpp"
#include "frontend/core/queue.hpp"

namespace indium::api {

// The last three parameters of a clEnqueue function, and whether it blocks.
struct Ordering {
  cl_uint num_waits;
  const cl_event* waits;
  cl_event* event;
  cl_bool blocking = CL_FALSE;
};

Events checked_wait_list(const Context& context, const Ordering& ordering);
// A list that cannot be empty. A null `context` stands for that of the first event.
Events checked_events(const Context* context, cl_uint count, const cl_event* handles);
void submit(Queue& queue, Command command, Events waits, const Ordering& ordering);

// A whole entry point. `build` checks the command's own parameters and returns it.
template <typename Build>
cl_int enqueue(const char* name, cl_command_queue handle, const Ordering& ordering, Build build) {
  return guard(name, [&] {
    Queue& queue = unwrap<Queue>(handle);
    Events waits = checked_wait_list(queue.context(), ordering);
    submit(queue, build(queue), std::move(waits), ordering);
  });
}

}  // namespace indium::api
