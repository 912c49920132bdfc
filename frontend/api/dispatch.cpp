// The ways in: the ICD loader's dispatch table, and extension functions by name.
#include <CL/cl_icd.h>

#include <cstring>
#include <tuple>

#include "frontend/api/entry.hpp"

namespace indium::api {
namespace {

// The system's header may end at OpenCL 3.0.
struct Dispatch {
  cl_icd_dispatch entries;
  void* room_for_3_1;
};

// Stands in for a function of a feature that no device has.
template <typename Result, typename... Params>
Result absent(Params... params) {
  auto refuse = []() -> Result { fail(CL_INVALID_OPERATION, "no device has the feature"); };
  if constexpr (std::is_same_v<Result, cl_int>)
    return guard("an optional function", refuse);
  else
    return guard("an optional function", std::get<sizeof...(Params) - 1>(std::tie(params...)),
                 refuse);
}

template <typename Result, typename... Params>
void set_absent(Result (*&entry)(Params...)) {
  entry = absent<Result, Params...>;
}

// Away from Windows, the header leaves these entries untyped.
void set_absent_direct3d(cl_icd_dispatch& table) {
  auto creator = []<typename... Params>(Params...) {
    return reinterpret_cast<void*>(absent<cl_mem, cl_context, cl_mem_flags, Params..., cl_int*>);
  };
  table.clCreateFromD3D10BufferKHR = table.clCreateFromD3D11BufferKHR = creator(nullptr);
  table.clCreateFromD3D10Texture2DKHR = table.clCreateFromD3D10Texture3DKHR =
      table.clCreateFromD3D11Texture2DKHR = table.clCreateFromD3D11Texture3DKHR =
          creator(nullptr, 0U);
  table.clCreateFromDX9MediaSurfaceKHR = creator(0U, nullptr, 0U);
  for (void** entry :
       {&table.clGetDeviceIDsFromD3D10KHR, &table.clGetDeviceIDsFromD3D11KHR,
        &table.clGetDeviceIDsFromDX9MediaAdapterKHR, &table.clEnqueueAcquireD3D10ObjectsKHR,
        &table.clEnqueueReleaseD3D10ObjectsKHR, &table.clEnqueueAcquireD3D11ObjectsKHR,
        &table.clEnqueueReleaseD3D11ObjectsKHR, &table.clEnqueueAcquireDX9MediaSurfacesKHR,
        &table.clEnqueueReleaseDX9MediaSurfacesKHR})
    *entry = reinterpret_cast<void*>(absent<cl_int>);
}

Dispatch make_dispatch() {
  Dispatch dispatch{};
  cl_icd_dispatch& table = dispatch.entries;
#define ALIAS(name, function) table.name = function;
#define ENTRY(name) ALIAS(name, name)
#define ABSENT(name) set_absent(table.name);
#include "frontend/api/dispatch.def"
#undef ABSENT
#undef ENTRY
#undef ALIAS
  set_absent_direct3d(table);

  // No loader calls these two. The tag tells newer ones to make a table of their own.
  const intptr_t tag = CL_ICD2_TAG_KHR;
  std::memcpy(&table.clGetPlatformIDs, &tag, sizeof tag);
  std::memcpy(&table.clUnloadCompiler, &tag, sizeof tag);

  // OpenCL 3.1's one new function follows the last of 3.0.
  const auto suggest = &clGetKernelSuggestedLocalWorkSizeKHR;
  std::memcpy(reinterpret_cast<char*>(&dispatch) +
                  offsetof(cl_icd_dispatch, clSetContextDestructorCallback) + sizeof suggest,
              &suggest, sizeof suggest);
  return dispatch;
}

void* dispatched_function(std::string_view wanted) {
  const cl_icd_dispatch& table = static_cast<const Dispatch*>(dispatch_table())->entries;
#define ALIAS(name, function) \
  if (wanted == #name) return reinterpret_cast<void*>(function);
#define ENTRY(name) ALIAS(name, name)
#define ABSENT(name) ALIAS(name, table.name)
#include "frontend/api/dispatch.def"
  ALIAS(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR)
#undef ABSENT
#undef ENTRY
#undef ALIAS
  return nullptr;
}

void* extension_function(std::string_view wanted);

void* function_for_loader(cl_platform_id platform, const char* name) {
  return guard("clIcdGetFunctionAddressForPlatformKHR", nullptr, [&] {
    unwrap<Platform>(platform);
    void* function = name ? dispatched_function(name) : nullptr;
    return function || !name ? function : extension_function(name);
  });
}

cl_int set_loader_data(cl_platform_id platform, void* data) {
  return guard("clIcdSetPlatformDispatchDataKHR",
               [&] { unwrap<Platform>(platform).set_loader_data(data); });
}

void* extension_function(std::string_view wanted) {
#define ALIAS(name, function) \
  if (wanted == #name) return reinterpret_cast<void*>(function)
#define ENTRY(name) ALIAS(name, name)
  ALIAS(clIcdGetPlatformIDsKHR, clGetPlatformIDs);
  ALIAS(clIcdGetFunctionAddressForPlatformKHR, function_for_loader);
  ALIAS(clIcdSetPlatformDispatchDataKHR, set_loader_data);
  ALIAS(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithProperties);
  ALIAS(clCreateProgramWithILKHR, clCreateProgramWithIL);
  ALIAS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo);
  ALIAS(clSetKernelArgMemPointerINTEL, clSetKernelArgSVMPointer);
  ENTRY(clGetPlatformInfo);
  ENTRY(clGetKernelSuggestedLocalWorkSizeKHR);
  ENTRY(clSetKernelArgDevicePointerEXT);
  ENTRY(clHostMemAllocINTEL);
  ENTRY(clDeviceMemAllocINTEL);
  ENTRY(clSharedMemAllocINTEL);
  ENTRY(clMemFreeINTEL);
  ENTRY(clMemBlockingFreeINTEL);
  ENTRY(clGetMemAllocInfoINTEL);
  ENTRY(clEnqueueMemFillINTEL);
  ENTRY(clEnqueueMemsetINTEL);
  ENTRY(clEnqueueMemcpyINTEL);
  ENTRY(clEnqueueMigrateMemINTEL);
  ENTRY(clEnqueueMemAdviseINTEL);
  ENTRY(clCreateCommandBufferKHR);
  ENTRY(clRetainCommandBufferKHR);
  ENTRY(clReleaseCommandBufferKHR);
  ENTRY(clFinalizeCommandBufferKHR);
  ENTRY(clEnqueueCommandBufferKHR);
  ENTRY(clGetCommandBufferInfoKHR);
  ENTRY(clCommandBarrierWithWaitListKHR);
  ENTRY(clCommandCopyBufferKHR);
  ENTRY(clCommandCopyBufferRectKHR);
  ENTRY(clCommandCopyBufferToImageKHR);
  ENTRY(clCommandCopyImageKHR);
  ENTRY(clCommandCopyImageToBufferKHR);
  ENTRY(clCommandFillBufferKHR);
  ENTRY(clCommandFillImageKHR);
  ENTRY(clCommandNDRangeKernelKHR);
  ENTRY(clCommandSVMMemcpyKHR);
  ENTRY(clCommandSVMMemFillKHR);
  ENTRY(clUpdateMutableCommandsKHR);
  ENTRY(clGetMutableCommandInfoKHR);
  ENTRY(clCreateSemaphoreWithPropertiesKHR);
  ENTRY(clRetainSemaphoreKHR);
  ENTRY(clReleaseSemaphoreKHR);
  ENTRY(clGetSemaphoreInfoKHR);
  ENTRY(clEnqueueWaitSemaphoresKHR);
  ENTRY(clEnqueueSignalSemaphoresKHR);
  ENTRY(clGetSemaphoreHandleForTypeKHR);
  ENTRY(clReImportSemaphoreSyncFdKHR);
  ENTRY(clEnqueueAcquireExternalMemObjectsKHR);
  ENTRY(clEnqueueReleaseExternalMemObjectsKHR);
  ENTRY(clGetGLContextInfoKHR);
  ENTRY(clCreateFromGLBuffer);
  ENTRY(clCreateFromGLTexture);
  ENTRY(clCreateFromGLRenderbuffer);
  ENTRY(clEnqueueAcquireGLObjects);
  ENTRY(clEnqueueReleaseGLObjects);
  ENTRY(clGetGLObjectInfo);
  ENTRY(clGetGLTextureInfo);
  ALIAS(clCreateFromGLTexture2D, clCreateFromGLTexture);
  ALIAS(clCreateFromGLTexture3D, clCreateFromGLTexture);
#undef ENTRY
#undef ALIAS
  return nullptr;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint capacity,
                                                             cl_platform_id* platforms,
                                                             cl_uint* count) {
  return clGetPlatformIDs(capacity, platforms, count);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return name ? extension_function(name) : nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return guard(__func__, nullptr, [&] {
    unwrap<Platform>(platform);
    return clGetExtensionFunctionAddress(name);
  });
}

}  // extern "C"
}  // namespace indium::api

const void* indium::core::dispatch_table() {
  static const api::Dispatch table = api::make_dispatch();
  return &table;
}
