// cl_khr_semaphore and cl_khr_external_semaphore.
#include "frontend/core/semaphore.hpp"

#include <algorithm>

#include "frontend/api/enqueue.hpp"
#include "frontend/api/external.hpp"

namespace indium::api {
namespace {

constexpr cl_uint handle_types[] = {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
                                    CL_SEMAPHORE_HANDLE_SYNC_FD_KHR};

std::shared_ptr<Device> checked_device(const Context& context, const Properties& properties) {
  const auto list = find_list(properties, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR);
  require(list || context.devices().size() == 1, CL_INVALID_PROPERTY,
          "the context has several devices, and none is named");
  if (!list) return context.devices().front();
  require(list->size() == 1, CL_INVALID_DEVICE, "a semaphore has exactly one device");
  return share(unwrap_device_of(context, reinterpret_cast<cl_device_id>(list->front())));
}

Semaphore::Desc checked_desc(const Context& context, const cl_semaphore_properties_khr* list) {
  require(list, CL_INVALID_VALUE, "the properties are null");
  Semaphore::Desc desc{.properties = checked_properties(
                           list,
                           {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR,
                            CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, handle_types[0], handle_types[1]},
                           CL_INVALID_PROPERTY)};
  const std::optional<cl_properties> type = find_property(desc.properties, CL_SEMAPHORE_TYPE_KHR);
  require(type.has_value(), CL_INVALID_VALUE, "CL_SEMAPHORE_TYPE_KHR is missing");
  require(type == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY, "unknown type of semaphore");
  desc.device = checked_device(context, desc.properties);
  desc.import_type = checked_handle_type(desc.properties, handle_types);

  const auto exports = find_list(desc.properties, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR);
  require(!exports || desc.import_type == 0, CL_INVALID_OPERATION,
          "an imported semaphore cannot be exported");
  require(!exports || exports->size() <= 1, CL_INVALID_VALUE, "several types of handle are given");
  if (exports && !exports->empty()) {
    require(std::ranges::count(semaphore_exports(*desc.device), exports->front()) != 0,
            CL_INVALID_PROPERTY, "the device cannot export this type of handle");
    desc.export_type = exports->front();
  }
  require(desc.import_type == 0 ||
              std::ranges::count(semaphore_imports(*desc.device), desc.import_type) != 0,
          CL_INVALID_DEVICE, "the device cannot import this type of handle");
  return desc;
}

void semaphore_info(const Semaphore& semaphore, cl_semaphore_info_khr name, const Reply& reply) {
  const Semaphore::Desc& desc = semaphore.desc();
  switch (name) {
    case CL_SEMAPHORE_CONTEXT_KHR: return reply.value<cl_context>(semaphore.context().handle());
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR: return reply.value<cl_uint>(semaphore.reference_count());
    case CL_SEMAPHORE_PROPERTIES_KHR: return reply.list(desc.properties);
    case CL_SEMAPHORE_TYPE_KHR: return reply.value<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR: return reply.value<cl_ulong>(semaphore.is_signalled());
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR: return reply.handles({desc.device});
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return reply.list(std::span(&desc.export_type, desc.export_type != 0 ? 1 : 0));
    case CL_SEMAPHORE_EXPORTABLE_KHR: return reply.value<cl_bool>(desc.export_type != 0);
    default: Reply::unknown(name);
  }
}

cl_int enqueue_on(const char* name, cl_command_queue handle, cl_uint count,
                  const cl_semaphore_khr* handles, const Ordering& ordering,
                  decltype(&Semaphore::enqueue_wait) enqueue) {
  return guard(name, [&] {
    Queue& queue = unwrap<Queue>(handle);
    require(count != 0 && handles, CL_INVALID_VALUE, "no semaphore is given");
    std::vector<Semaphore*> semaphores;
    for (cl_semaphore_khr each : std::span(handles, count)) {
      semaphores.push_back(&unwrap_in<Semaphore>(queue.context(), each));
      require(index_of_nearest({semaphores.back()->desc().device}, queue.device()) >= 0,
              CL_INVALID_COMMAND_QUEUE, "a semaphore is for another device");
    }
    Events waits = checked_wait_list(queue.context(), ordering);
    require(std::ranges::none_of(waits, [](const auto& event) { return event->status() < 0; }),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in the wait list failed");
    const std::shared_ptr<Event> event = enqueue(queue, semaphores, std::move(waits));
    if (ordering.event) *ordering.event = hand_out(event);
  });
}

}  // namespace

std::vector<cl_uint> semaphore_imports(const Device& device) {
  if (!device.caps().imports_semaphores) return {CL_SEMAPHORE_HANDLE_SYNC_FD_KHR};
  return {std::begin(handle_types), std::end(handle_types)};
}

std::vector<cl_uint> semaphore_exports(const Device& device) {
  if (!device.caps().exports_semaphores) return {CL_SEMAPHORE_HANDLE_SYNC_FD_KHR};
  return {std::begin(handle_types), std::end(handle_types)};
}

cl_int clReImportSemaphoreSyncFdKHR(cl_semaphore_khr handle, cl_properties* properties,
                                    int descriptor) {
  return guard(__func__, [&] {
    Semaphore& semaphore = unwrap<Semaphore>(handle);
    require(semaphore.desc().import_type == CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
            CL_INVALID_SEMAPHORE_KHR, "the semaphore was not made from a sync file");
    checked_properties(properties, {}, CL_INVALID_VALUE);
    semaphore.import_sync_file(descriptor);
  });
}

extern "C" {

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context handle,
                                                    const cl_semaphore_properties_khr* properties,
                                                    cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    Semaphore::Desc desc = checked_desc(context, properties);
    const auto descriptor =
        static_cast<int>(find_property(desc.properties, desc.import_type).value_or(-1));
    return hand_out(std::make_shared<Semaphore>(context, std::move(desc), descriptor));
  });
}

cl_int clRetainSemaphoreKHR(cl_semaphore_khr semaphore) {
  return retain<Semaphore>(__func__, semaphore);
}

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr semaphore) {
  return release<Semaphore>(__func__, semaphore);
}

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr semaphore, cl_semaphore_info_khr name,
                             size_t capacity, void* value, size_t* size) {
  return guard(__func__, [&] {
    semaphore_info(unwrap<Semaphore>(semaphore), name, {capacity, value, size});
  });
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                  const cl_semaphore_khr* semaphores,
                                  const cl_semaphore_payload_khr*, cl_uint num_waits,
                                  const cl_event* waits, cl_event* event) {
  return enqueue_on(__func__, queue, count, semaphores, {num_waits, waits, event},
                    Semaphore::enqueue_wait);
}

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                    const cl_semaphore_khr* semaphores,
                                    const cl_semaphore_payload_khr*, cl_uint num_waits,
                                    const cl_event* waits, cl_event* event) {
  return enqueue_on(__func__, queue, count, semaphores, {num_waits, waits, event},
                    Semaphore::enqueue_signal);
}

cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr handle, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr type, size_t capacity,
                                      void* value, size_t* size) {
  return guard(__func__, [&] {
    Semaphore& semaphore = unwrap<Semaphore>(handle);
    require(index_of_nearest({semaphore.desc().device}, unwrap<Device>(device)) >= 0,
            CL_INVALID_DEVICE, "the semaphore is for another device");
    require(type != 0 && type == semaphore.desc().export_type, CL_INVALID_VALUE,
            "the semaphore was not made to export this type of handle");
    const Reply reply(capacity, value, size);
    if (reply.reserve(sizeof(int))) reply.value<int>(semaphore.export_descriptor());
  });
}

}  // extern "C"
}  // namespace indium::api
