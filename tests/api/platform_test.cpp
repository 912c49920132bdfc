// The platform, devices and contexts.
#include <CL/cl_egl.h>
#include <CL/cl_gl.h>

#include <algorithm>

#include "tests/api/fixture.hpp"

namespace indium::test {
namespace {

template <typename T>
T device_info(cl_device_info name, cl_device_id of = device()) {
  return info<T>(clGetDeviceInfo, of, name);
}

cl_int partition(std::vector<cl_device_partition_property> properties, cl_uint* count = nullptr) {
  return clCreateSubDevices(device(), properties.data(), 0, nullptr, count);
}

}  // namespace

TEST_CASE("the platform and the device say who they are") {
  CHECK(info_string(clGetPlatformInfo, platform(), CL_PLATFORM_VENDOR) == "Indium");
  CHECK(info_string(clGetPlatformInfo, platform(), CL_PLATFORM_VERSION).starts_with("OpenCL 3.1 "));
  CHECK(info_string(clGetDeviceInfo, device(), CL_DEVICE_VERSION).starts_with("OpenCL 3.1 "));
  CHECK(device_info<cl_version>(CL_DEVICE_NUMERIC_VERSION) == CL_MAKE_VERSION(3, 1, 0));
  CHECK(info_string(clGetDeviceInfo, device(), CL_DEVICE_VENDOR) == "Indium");
  CHECK(device_info<cl_platform_id>(CL_DEVICE_PLATFORM) == platform());
  CHECK(info_string(clGetDeviceInfo, device(), CL_DEVICE_IL_VERSION).starts_with("SPIR-V_1.0 "));

  using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;
  CHECK(device_info<Uuid>(CL_DEVICE_UUID_KHR) != Uuid{});
  CHECK(device_info<Uuid>(CL_DRIVER_UUID_KHR) != Uuid{});
}

TEST_CASE("an info query checks its name and its size") {
  char text[64] = "untouched";
  size_t size = 0;
  CHECK(clGetPlatformInfo(platform(), CL_PLATFORM_NAME, 6, text, nullptr) == CL_INVALID_VALUE);
  CHECK(std::string(text) == "untouched");
  CHECK(clGetPlatformInfo(platform(), CL_PLATFORM_NAME, 7, text, &size) == CL_SUCCESS);
  CHECK(size == 7);
  CHECK(clGetDeviceInfo(device(), 0x7fff, sizeof text, text, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("what the device advertises is what the compiler defines") {
  std::string source;
  std::string names;
  for (const cl_device_info query :
       {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES})
    for (const cl_name_version& each :
         info_list<cl_name_version>(clGetDeviceInfo, device(), query)) {
      // This extension is a language, and its specification gives it no macro.
      const char* test = each.name == std::string("cl_ext_cxx_for_opencl") ? "#ifdef " : "#ifndef ";
      source += std::string(test) + each.name + "\n#error " + each.name + "\n#endif\n";
      if (query == CL_DEVICE_EXTENSIONS_WITH_VERSION) names += each.name + std::string(" ");
    }
  source += "#if defined __opencl_c_device_enqueue\n#error\n#endif\n";
  CHECK(Program(source + add_source, "-cl-std=CL3.1").log().empty());
  CHECK(info_string(clGetDeviceInfo, device(), CL_DEVICE_EXTENSIONS) + " " == names);
}

TEST_CASE("SPIR-V queries follow the features") {
  constexpr cl_uint kernel_capability = 6;
  constexpr cl_uint float64_capability = 10;
  constexpr cl_uint device_enqueue_capability = 19;
  const auto capabilities =
      info_list<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_SPIRV_CAPABILITIES_KHR);
  CHECK(std::ranges::count(capabilities, kernel_capability) == 1);
  CHECK(std::ranges::count(capabilities, float64_capability) == supports("cl_khr_fp64"));
  CHECK(std::ranges::count(capabilities, device_enqueue_capability) == 0);
  CHECK(std::string(device_info<const char*>(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR)) ==
        "OpenCL.std");
  CHECK(std::ranges::count(
            info_list<const char*>(clGetDeviceInfo, device(), CL_DEVICE_SPIRV_EXTENSIONS_KHR),
            std::string("SPV_KHR_integer_dot_product")) == 1);
}

TEST_CASE("devices are listed by type") {
  cl_device_id found = nullptr;
  cl_uint count = 7;
  CHECK(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &found, &count) == CL_SUCCESS);
  CHECK((found == device() && count == 1));
  CHECK(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CUSTOM, 1, &found, &count) ==
        CL_DEVICE_NOT_FOUND);
  CHECK(count == 0);
  CHECK(clGetDeviceIDs(platform(), ~cl_device_type{0}, 1, &found, nullptr) == CL_SUCCESS);
  CHECK(clGetDeviceIDs(platform(), 0, 1, &found, nullptr) == CL_INVALID_DEVICE_TYPE);
  CHECK(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, &found, nullptr) == CL_INVALID_VALUE);
  CHECK(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, nullptr, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("a handle of another kind is refused") {
  const Buffer<int> buffer(1);
  CHECK(clRetainContext(reinterpret_cast<cl_context>(queue())) == CL_INVALID_CONTEXT);
  CHECK(clFinish(reinterpret_cast<cl_command_queue>(context())) == CL_INVALID_COMMAND_QUEUE);
  CHECK(clRetainEvent(reinterpret_cast<cl_event>(buffer.get())) == CL_INVALID_EVENT);
  CHECK(clRetainMemObject(reinterpret_cast<cl_mem>(device())) == CL_INVALID_MEM_OBJECT);
  CHECK(clRetainKernel(reinterpret_cast<cl_kernel>(device())) == CL_INVALID_KERNEL);
  CHECK(clRetainProgram(reinterpret_cast<cl_program>(device())) == CL_INVALID_PROGRAM);
  CHECK(clRetainSampler(reinterpret_cast<cl_sampler>(device())) == CL_INVALID_SAMPLER);
  CHECK(clRetainDevice(reinterpret_cast<cl_device_id>(platform())) == CL_INVALID_DEVICE);
}

TEST_CASE("a context checks and keeps its properties") {
  using List = std::vector<cl_context_properties>;
  const auto ours = reinterpret_cast<cl_context_properties>(platform());
  const cl_device_id twice[] = {device(), device()};
  auto error = [&](List list) {
    return creation_error(clCreateContext, list.data(), 1, twice, nullptr, nullptr);
  };
  CHECK(error({0x7fff, 1, 0}) == CL_INVALID_PROPERTY);
  CHECK(error({CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_PLATFORM, ours, 0}) == CL_INVALID_PROPERTY);
  CHECK(error({CL_CONTEXT_INTEROP_USER_SYNC, 2, 0}) == CL_INVALID_PROPERTY);
  int data = 0;
  CHECK(creation_error(clCreateContext, nullptr, 1, twice, nullptr, &data) == CL_INVALID_VALUE);

  const List list = {CL_CONTEXT_PLATFORM, ours, 0};
  const auto made = create(clCreateContext, list.data(), 2, twice, nullptr, nullptr);
  CHECK(info_list<cl_context_properties>(clGetContextInfo, made, CL_CONTEXT_PROPERTIES) == list);
  CHECK(info<cl_uint>(clGetContextInfo, made, CL_CONTEXT_NUM_DEVICES) == 1);
}

TEST_CASE("a context lives as long as its objects, then calls back newest first") {
  static std::string calls;
  calls.clear();
  auto note = [](cl_context, void* text) { calls += static_cast<const char*>(text); };
  Owned<cl_context> owner = new_context();
  const cl_context handle = owner;
  check(clSetContextDestructorCallback(handle, note, const_cast<char*>("first")));
  check(clSetContextDestructorCallback(handle, note, const_cast<char*>("second ")));
  {
    const auto buffer = create(clCreateBuffer, handle, 0, 4, nullptr);
    CHECK(info<cl_uint>(clGetContextInfo, handle, CL_CONTEXT_REFERENCE_COUNT) == 1);
    owner = {};
    CHECK(clReleaseContext(handle) == CL_INVALID_CONTEXT);
    CHECK(info<cl_context>(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) == handle);
    CHECK(clRetainContext(handle) == CL_SUCCESS);
    CHECK(clReleaseContext(handle) == CL_SUCCESS);
    CHECK(calls.empty());
  }
  CHECK(calls == "second first");
}

TEST_CASE("sub-devices split a device and run its programs") {
  const auto units = device_info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  const bool has_sub_devices = units != 0;
  if (!has_sub_devices) CHECK(partition({CL_DEVICE_PARTITION_EQUALLY, 1, 0}) == CL_INVALID_VALUE);
  SKIP_UNLESS(has_sub_devices);
  cl_uint count = 0;
  CHECK(partition({CL_DEVICE_PARTITION_EQUALLY, 1, 0}, &count) == CL_SUCCESS);
  CHECK(count == units);
  CHECK(partition({CL_DEVICE_PARTITION_EQUALLY, 0, 0}) == CL_INVALID_VALUE);
  CHECK(partition({CL_DEVICE_PARTITION_EQUALLY, units, 0}) == CL_DEVICE_PARTITION_FAILED);
  CHECK(partition({CL_DEVICE_PARTITION_EQUALLY, units + 1, 0}) ==
        CL_INVALID_DEVICE_PARTITION_COUNT);
  CHECK(partition({CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0}) ==
        CL_INVALID_DEVICE_PARTITION_COUNT);
  CHECK(partition({CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, 1, 0}) == CL_INVALID_VALUE);

  const std::vector<cl_device_partition_property> counts = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                            units - 1, 0, 0};
  cl_device_id parts[2];
  CHECK(clCreateSubDevices(device(), counts.data(), 1, parts, nullptr) == CL_INVALID_VALUE);
  check(clCreateSubDevices(device(), counts.data(), 2, parts, nullptr));
  CHECK(device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, parts[1]) == units - 1);
  CHECK(device_info<cl_device_id>(CL_DEVICE_PARENT_DEVICE, parts[0]) == device());
  CHECK(info_list<cl_device_partition_property>(clGetDeviceInfo, parts[0],
                                                CL_DEVICE_PARTITION_TYPE) == counts);

  const auto family = new_context({parts[0], device()});
  const auto program = unbuilt_program(add_source, family);
  const cl_device_id parent = device();
  check(clBuildProgram(program, 1, &parent, nullptr, nullptr, nullptr));
  CHECK(info<cl_build_status>(clGetProgramBuildInfo, program, parts[0], CL_PROGRAM_BUILD_STATUS) ==
        CL_BUILD_SUCCESS);

  const Buffer<int> data(1000);
  const Kernel add = add_kernel();
  add.set_args(data, 3);
  for (cl_device_id part : parts) {
    const auto on_part = create(clCreateCommandQueue, context(), part, 0);
    CHECK(clReleaseDevice(part) == CL_SUCCESS);
    check(launch(on_part, add, data.size()));
    check(clFinish(on_part));
  }
  CHECK(data.read() == Ints(1000, 6));
}

TEST_CASE("the timers share the clock of profiling") {
  cl_ulong device_before = 0, device_after = 0, host_before = 0, host_between = 0, host_after = 0;
  const auto profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
  Owned<cl_event> marker;
  check(clGetDeviceAndHostTimer(device(), &device_before, &host_before));
  check(clEnqueueMarker(profiled, marker.address()));
  check(clFinish(profiled));
  check(clGetHostTimer(device(), &host_between));
  check(clGetDeviceAndHostTimer(device(), &device_after, &host_after));
  const auto end = info<cl_ulong>(clGetEventProfilingInfo, marker, CL_PROFILING_COMMAND_END);
  CHECK((device_before <= end && end <= device_after));
  CHECK((host_before <= host_between && host_between <= host_after));
  CHECK(clGetHostTimer(device(), nullptr) == CL_INVALID_VALUE);
}

TEST_CASE("absent features give their specified errors") {
  const Buffer<int> buffer(1);
  CHECK(clSetDefaultDeviceCommandQueue(context(), device(), queue()) == CL_INVALID_OPERATION);
  const cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  CHECK(creation_error(clCreateCommandQueueWithProperties, context(), device(), on_device) ==
        CL_INVALID_QUEUE_PROPERTIES);
  CHECK(creation_error(clCreateFromGLBuffer, context(), 0, 1) == CL_INVALID_CONTEXT);
  CHECK(clGetGLObjectInfo(buffer, nullptr, nullptr) == CL_INVALID_GL_OBJECT);
  CHECK(clEnqueueAcquireEGLObjectsKHR(queue(), 0, nullptr, NO_EVENTS) == CL_INVALID_OPERATION);
  const cl_device_id only = device();
  CHECK(creation_error(clCreateProgramWithBuiltInKernels, context(), 1, &only, "x") ==
        CL_INVALID_VALUE);
  CHECK(clGetExtensionFunctionAddressForPlatform(platform(), "clNoSuchThing") == nullptr);
}

TEST_CASE("every entry of the dispatch table is filled") {
  constexpr size_t entries_in_opencl_3_1 = 150;
  void* const* table = *reinterpret_cast<void* const* const*>(platform());
  CHECK(std::count(table, table + entries_in_opencl_3_1, nullptr) == 0);
  CHECK(table[entries_in_opencl_3_1 - 1] ==
        reinterpret_cast<void*>(EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)));
}

}  // namespace indium::test
