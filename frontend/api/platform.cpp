// Platforms and contexts.
#include <algorithm>

#include "frontend/api/entry.hpp"

namespace indium::api {
namespace {

using FaultCallback = void (*)(const char*, const void*, size_t, void*);

Platform& platform_or_default(cl_platform_id handle) {
  return handle ? unwrap<Platform>(handle) : Platform::get();
}

void platform_info(const Platform& platform, cl_platform_info name, const Reply& reply) {
  switch (name) {
    case CL_PLATFORM_PROFILE: return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return reply.text(version_string(Platform::version));
    case CL_PLATFORM_NUMERIC_VERSION: return reply.value<cl_version>(Platform::version);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return reply.text(Platform::name);
    case CL_PLATFORM_EXTENSIONS: return reply.text(join_names(platform.extensions()));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return reply.list(platform.extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return reply.value<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply.text("INDIUM");
    default: Reply::unknown(name);
  }
}

// The outputs of clGetPlatformIDs and clGetDeviceIDs.
void check_id_outputs(cl_uint capacity, const void* ids, const cl_uint* count) {
  require(ids ? capacity != 0 : count != nullptr, CL_INVALID_VALUE,
          "there is no room for a result");
}

Properties checked_context_properties(const cl_context_properties* list) {
  Properties properties =
      checked_properties(reinterpret_cast<const cl_properties*>(list),
                         {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC}, CL_INVALID_PROPERTY);
  const cl_properties ours = reinterpret_cast<uintptr_t>(Platform::get().handle());
  require(find_property(properties, CL_CONTEXT_PLATFORM).value_or(ours) == ours,
          CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform");
  require(find_property(properties, CL_CONTEXT_INTEROP_USER_SYNC).value_or(CL_FALSE) <= CL_TRUE,
          CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
  return properties;
}

cl_context make_context(const Devices& devices, Properties properties, FaultCallback callback,
                        void* user_data) {
  check_callback(callback, user_data);
  Context::FaultCallback on_fault;
  if (callback) on_fault = [=](const char* reason) { callback(reason, nullptr, 0, user_data); };
  return hand_out(Object::make_with_destructor_callbacks<Context>(devices, std::move(properties),
                                                                  std::move(on_fault)));
}

void context_info(const Context& context, cl_context_info name, const Reply& reply) {
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return reply.value<cl_uint>(context.reference_count());
    case CL_CONTEXT_NUM_DEVICES: return reply.value<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES: return reply.handles(context.devices());
    case CL_CONTEXT_PROPERTIES: return reply.list(context.properties());
    default: Reply::unknown(name);
  }
}

}  // namespace

extern "C" {

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return guard(__func__, [&] {
    check_id_outputs(capacity, platforms, count);
    if (platforms) platforms[0] = Platform::get().handle();
    if (count) *count = 1;
  });
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform,
                                                        cl_platform_info name, size_t capacity,
                                                        void* value, size_t* size) {
  return guard(__func__, [&] {
    platform_info(platform_or_default(platform), name, {capacity, value, size});
  });
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  return guard(__func__, [&] {
    const Platform& ours = platform_or_default(platform);
    check_id_outputs(capacity, devices, count);
    // Applications that ignore CL_DEVICE_NOT_FOUND go on to read the count.
    if (count) *count = 0;
    const Devices found = ours.devices(type);
    for (size_t i = 0; devices && i < std::min<size_t>(capacity, found.size()); ++i)
      devices[i] = found[i]->handle();
    if (count) *count = found.size();
  });
}

// Both are hints. The compiler ends by itself when it is idle.
cl_int clUnloadCompiler() { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return guard(__func__, [&] { unwrap<Platform>(platform); });
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
                           const cl_device_id* handles, FaultCallback callback, void* user_data,
                           cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Properties checked = checked_context_properties(properties);
    require(handles && num_devices != 0, CL_INVALID_VALUE, "no device is given");
    Devices devices;
    for (cl_device_id handle : std::span(handles, num_devices))
      devices.push_back(share(unwrap<Device>(handle)));
    return make_context(devices, std::move(checked), callback, user_data);
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   FaultCallback callback, void* user_data, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Properties checked = checked_context_properties(properties);
    return make_context(Platform::get().devices(type), std::move(checked), callback, user_data);
  });
}

cl_int clRetainContext(cl_context context) { return retain<Context>(__func__, context); }

cl_int clReleaseContext(cl_context context) { return release<Context>(__func__, context); }

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void* value,
                        size_t* size) {
  return guard(__func__, [&] {
    context_info(unwrap<Context>(context), name, {capacity, value, size});
  });
}

cl_int clSetContextDestructorCallback(cl_context context, void (*callback)(cl_context, void*),
                                      void* user_data) {
  return on_destruction<Context>(__func__, context, callback, user_data);
}

}  // extern "C"
}  // namespace indium::api
