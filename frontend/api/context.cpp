#include "frontend/api/gl_sharing.hpp"

namespace indium::api {
namespace {

using FaultCallback = void (*)(const char*, const void*, size_t, void*);

cl_context make_context(const Devices& devices, Properties properties, FaultCallback callback,
                        void* user_data) {
  check_callback(callback, user_data);
  Context::FaultCallback on_fault;
  if (callback) on_fault = [=](const char* reason) { callback(reason, nullptr, 0, user_data); };
  std::shared_ptr<gl::Context> opengl = open_gl_context(properties);
  return hand_out(Object::make_with_destructor_callbacks<Context>(
      devices, std::move(properties), std::move(on_fault), std::move(opengl)));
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

Properties checked_context_properties(const cl_context_properties* list) {
  Properties properties = checked_properties(
      reinterpret_cast<const cl_properties*>(list),
      {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, CL_GL_CONTEXT_KHR, CL_EGL_DISPLAY_KHR,
       CL_GLX_DISPLAY_KHR, CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR},
      CL_INVALID_PROPERTY);
  const cl_properties ours = reinterpret_cast<uintptr_t>(Platform::get().handle());
  require(find_property(properties, CL_CONTEXT_PLATFORM).value_or(ours) == ours,
          CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform");
  require(find_property(properties, CL_CONTEXT_INTEROP_USER_SYNC).value_or(CL_FALSE) <= CL_TRUE,
          CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
  return properties;
}

extern "C" {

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
