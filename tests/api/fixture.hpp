// What the API tests share.
#pragma once

#include <array>
#include <numeric>

#include "frontend/opencl.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

// An extension's function, with the type of its declaration.
#define EXTENSION(name)              \
  reinterpret_cast<decltype(&name)>( \
      clGetExtensionFunctionAddressForPlatform(test::platform(), #name))
// For those that frontend/opencl.hpp declares.
#define NEW_EXTENSION(name)               \
  reinterpret_cast<decltype(&api::name)>( \
      clGetExtensionFunctionAddressForPlatform(test::platform(), #name))

// The last parameters of a clEnqueue function, for a command that has no events.
#define NO_EVENTS 0, nullptr, nullptr

namespace indium::test {

using Ints = std::vector<int>;
using Size3 = std::array<size_t, 3>;

// The code of a call that returns an object, which must be null if the call fails.
template <typename Function, typename... Args>
cl_int creation_error(Function function, Args&&... args) {
  cl_int code = 1;
  const Owned object(function(args..., &code));
  if ((code == CL_SUCCESS) != (object.get() != nullptr)) return 1;
  return code;
}

inline Ints counting(size_t count, int first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline Owned<cl_context> new_context(const std::vector<cl_device_id>& devices = {device()}) {
  return create(clCreateContext, nullptr, devices.size(), devices.data(), nullptr, nullptr);
}

inline Owned<cl_command_queue> new_queue(cl_command_queue_properties flags = 0) {
  return create(clCreateCommandQueue, context(), device(), flags);
}

inline Owned<cl_event> user_event() { return create(clCreateUserEvent, context()); }

inline cl_int status(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

inline Owned<cl_mem> sub_buffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags = 0) {
  const cl_buffer_region region{origin, size};
  return create(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

inline Ints read_ints(cl_command_queue from, cl_mem buffer) {
  Ints values(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(int));
  check(clEnqueueReadBuffer(from, buffer, CL_TRUE, 0, values.size() * sizeof(int), values.data(),
                            NO_EVENTS));
  return values;
}

inline cl_int launch(cl_command_queue on, cl_kernel kernel, size_t global) {
  return clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &global, nullptr, NO_EVENTS);
}

inline bool has_svm(cl_bitfield kind = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) {
  return info<cl_bitfield>(clGetDeviceInfo, device(), CL_DEVICE_SVM_CAPABILITIES) & kind;
}

inline constexpr char add_source[] =
    "kernel void add(global int* p, int n) { p[get_global_id(0)] += n; }";

// The kernel of add_source.
inline Kernel add_kernel() {
  static const Program program(add_source);
  return program.kernel("add");
}

}  // namespace indium::test
