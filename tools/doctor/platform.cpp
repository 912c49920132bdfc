#include "tools/doctor/platform.hpp"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cmath>
#include <stdexcept>

#include "util/text.hpp"

namespace indium::doctor {
namespace {

using util::concat;

// The function is one that comes from a math library on every driver.
constexpr const char* trial_source = "kernel void trial(global float* x) { *x = hypot(*x, 1.0f); }";

template <typename Function>
Function* find(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  void* address = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (address == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(address);
}

void check(cl_int code, const char* doing) {
  if (code != CL_SUCCESS) throw std::runtime_error(concat("cannot ", doing, ": error ", code));
}

// Calls a function that fills an array and tells its length. Finding nothing is an error to some.
template <typename Item, typename Length, typename Function, typename... Args>
std::vector<Item> list(Function function, Args... args) {
  Length length = 0;
  function(args..., 0, nullptr, &length);
  std::vector<Item> items(length);
  if (length != 0) check(function(args..., length, items.data(), nullptr), "repeat a query");
  return items;
}

template <typename Function, typename... Args>
std::string text(Function function, Args... args) {
  const std::vector<char> letters = list<char, size_t>(function, args...);
  return letters.empty() ? "" : letters.data();
}

struct Platform {
  explicit Platform(const std::string& library) {
    cl_platform_id id = nullptr;
    check(find<decltype(clGetPlatformIDs)>(library, "clIcdGetPlatformIDsKHR")(1, &id, nullptr),
          "get the platform");
    api = *reinterpret_cast<const cl_icd_dispatch* const*>(id);
    devices = list<cl_device_id, cl_uint>(api->clGetDeviceIDs, id, CL_DEVICE_TYPE_ALL);
  }

  const cl_icd_dispatch* api;
  std::vector<cl_device_id> devices;
};

cl_kernel build_trial(const cl_icd_dispatch& api, cl_context context, cl_device_id device) {
  cl_int code = CL_SUCCESS;
  const char* source = trial_source;
  cl_program program = api.clCreateProgramWithSource(context, 1, &source, nullptr, &code);
  check(code, "create a program");
  if (api.clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS)
    throw std::runtime_error(
        text(api.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
  cl_kernel kernel = api.clCreateKernel(program, "trial", &code);
  check(code, "create a kernel");
  return kernel;
}

}  // namespace

std::vector<std::string> loader_platform_names() {
  const std::string loader = "libOpenCL.so.1";
  const auto get_ids = find<decltype(clGetPlatformIDs)>(loader, "clGetPlatformIDs");
  const auto get_info = find<decltype(clGetPlatformInfo)>(loader, "clGetPlatformInfo");
  std::vector<std::string> names;
  for (cl_platform_id id : list<cl_platform_id, cl_uint>(get_ids))
    names.push_back(text(get_info, id, CL_PLATFORM_NAME));
  return names;
}

void load_library(const std::string& library) {
  find<decltype(clGetPlatformIDs)>(library, "clIcdGetPlatformIDsKHR");
}

std::vector<std::string> device_names(const std::string& library) {
  const Platform platform(library);
  std::vector<std::string> names;
  for (cl_device_id device : platform.devices)
    names.push_back(text(platform.api->clGetDeviceInfo, device, CL_DEVICE_NAME));
  return names;
}

void run_trial(const std::string& library, size_t device_index) {
  const Platform platform(library);
  const cl_icd_dispatch& api = *platform.api;
  cl_device_id device = platform.devices.at(device_index);
  cl_int code = CL_SUCCESS;
  cl_context context = api.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  check(code, "create a context");
  cl_command_queue queue = api.clCreateCommandQueue(context, device, 0, &code);
  check(code, "create a queue");
  cl_kernel kernel = build_trial(api, context, device);

  constexpr float input = 0.5F;
  constexpr size_t items = 1;
  float value = input;
  cl_mem buffer = api.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, &code);
  check(code, "create a buffer");
  check(api.clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "set an argument");
  check(api.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
        "launch a kernel");
  check(
      api.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr),
      "read the result");
  if (!(std::abs(value - std::hypot(input, 1.0F)) < 1e-5F))
    throw std::runtime_error("its result is wrong");
}

}  // namespace indium::doctor
