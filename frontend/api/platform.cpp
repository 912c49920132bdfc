#include <algorithm>

#include "frontend/api/external.hpp"

namespace indium::api {
namespace {

Platform& platform_or_default(cl_platform_id handle) {
  return handle ? unwrap<Platform>(handle) : Platform::get();
}

// Those that every device has.
std::vector<cl_uint> common_types(const Platform& platform,
                                  std::vector<cl_uint> (*types_of)(const Device&)) {
  const Devices& devices = platform.all_devices();
  if (devices.empty()) return {};
  std::vector<cl_uint> types = types_of(*devices.front());
  for (const std::shared_ptr<Device>& device : devices)
    std::erase_if(types,
                  [&](cl_uint type) { return std::ranges::count(types_of(*device), type) == 0; });
  return types;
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
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR: return reply.value<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
      return reply.list(common_types(platform, semaphore_imports));
    case CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return reply.list(common_types(platform, semaphore_exports));
    case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return reply.list(common_types(platform, memory_imports));
    default: Reply::unknown(name);
  }
}

// The outputs of clGetPlatformIDs and clGetDeviceIDs.
void check_id_outputs(cl_uint capacity, const void* ids, const cl_uint* count) {
  require(ids ? capacity != 0 : count != nullptr, CL_INVALID_VALUE,
          "there is no room for a result");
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

}  // extern "C"
}  // namespace indium::api
