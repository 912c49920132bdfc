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
template <cl_int Code, typename Result, typename... Params>
Result absent(Params... params) {
  auto refuse = []() -> Result { fail(Code, "no device has the feature"); };
  if constexpr (std::is_same_v<Result, cl_int>)
    return guard("an optional function", refuse);
  else
    return guard("an optional function", std::get<sizeof...(Params) - 1>(std::tie(params...)),
                 refuse);
}

template <cl_int Code = CL_INVALID_OPERATION, typename Result, typename... Params>
void set_absent(Result (*&entry)(Params...)) {
  entry = absent<Code, Result, Params...>;
}

void set_absent_features(cl_icd_dispatch& table) {
  set_absent(table.clSetCommandQueueProperty);
  set_absent(table.clSetDefaultDeviceCommandQueue);
  set_absent(table.clSetProgramReleaseCallback);
  set_absent(table.clCreatePipe);
  set_absent<CL_INVALID_MEM_OBJECT>(table.clGetPipeInfo);
  set_absent(table.clCreateSubDevicesEXT);
  set_absent(table.clRetainDeviceEXT);
  set_absent(table.clReleaseDeviceEXT);

  // No context is ever created from an OpenGL one.
  set_absent(table.clGetGLContextInfoKHR);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateFromGLBuffer);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateFromGLTexture);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateFromGLTexture2D);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateFromGLTexture3D);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateFromGLRenderbuffer);
  set_absent<CL_INVALID_CONTEXT>(table.clCreateEventFromGLsyncKHR);
  set_absent<CL_INVALID_CONTEXT>(table.clEnqueueAcquireGLObjects);
  set_absent<CL_INVALID_CONTEXT>(table.clEnqueueReleaseGLObjects);
  set_absent<CL_INVALID_GL_OBJECT>(table.clGetGLObjectInfo);
  set_absent<CL_INVALID_GL_OBJECT>(table.clGetGLTextureInfo);

  set_absent(table.clCreateFromEGLImageKHR);
  set_absent(table.clCreateEventFromEGLSyncKHR);
  set_absent(table.clEnqueueAcquireEGLObjectsKHR);
  set_absent(table.clEnqueueReleaseEGLObjectsKHR);
}

// Away from Windows, the header leaves these entries untyped.
void set_absent_direct3d(cl_icd_dispatch& table) {
  auto creator = []<typename... Params>(Params...) {
    return reinterpret_cast<void*>(
        absent<CL_INVALID_OPERATION, cl_mem, cl_context, cl_mem_flags, Params..., cl_int*>);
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
    *entry = reinterpret_cast<void*>(absent<CL_INVALID_OPERATION, cl_int>);
}

void set_core_functions(cl_icd_dispatch& table) {
#define ENTRY(name) table.name = name
  ENTRY(clGetPlatformIDs);
  ENTRY(clGetPlatformInfo);
  ENTRY(clGetDeviceIDs);
  ENTRY(clGetDeviceInfo);
  ENTRY(clCreateContext);
  ENTRY(clCreateContextFromType);
  ENTRY(clRetainContext);
  ENTRY(clReleaseContext);
  ENTRY(clGetContextInfo);
  ENTRY(clCreateCommandQueue);
  ENTRY(clRetainCommandQueue);
  ENTRY(clReleaseCommandQueue);
  ENTRY(clGetCommandQueueInfo);
  ENTRY(clCreateBuffer);
  ENTRY(clCreateImage2D);
  ENTRY(clCreateImage3D);
  ENTRY(clRetainMemObject);
  ENTRY(clReleaseMemObject);
  ENTRY(clGetSupportedImageFormats);
  ENTRY(clGetMemObjectInfo);
  ENTRY(clGetImageInfo);
  ENTRY(clCreateSampler);
  ENTRY(clRetainSampler);
  ENTRY(clReleaseSampler);
  ENTRY(clGetSamplerInfo);
  ENTRY(clCreateProgramWithSource);
  ENTRY(clCreateProgramWithBinary);
  ENTRY(clRetainProgram);
  ENTRY(clReleaseProgram);
  ENTRY(clBuildProgram);
  ENTRY(clUnloadCompiler);
  ENTRY(clGetProgramInfo);
  ENTRY(clGetProgramBuildInfo);
  ENTRY(clCreateKernel);
  ENTRY(clCreateKernelsInProgram);
  ENTRY(clRetainKernel);
  ENTRY(clReleaseKernel);
  ENTRY(clSetKernelArg);
  ENTRY(clGetKernelInfo);
  ENTRY(clGetKernelWorkGroupInfo);
  ENTRY(clWaitForEvents);
  ENTRY(clGetEventInfo);
  ENTRY(clRetainEvent);
  ENTRY(clReleaseEvent);
  ENTRY(clGetEventProfilingInfo);
  ENTRY(clFlush);
  ENTRY(clFinish);
  ENTRY(clEnqueueReadBuffer);
  ENTRY(clEnqueueWriteBuffer);
  ENTRY(clEnqueueCopyBuffer);
  ENTRY(clEnqueueReadImage);
  ENTRY(clEnqueueWriteImage);
  ENTRY(clEnqueueCopyImage);
  ENTRY(clEnqueueCopyImageToBuffer);
  ENTRY(clEnqueueCopyBufferToImage);
  ENTRY(clEnqueueMapBuffer);
  ENTRY(clEnqueueMapImage);
  ENTRY(clEnqueueUnmapMemObject);
  ENTRY(clEnqueueNDRangeKernel);
  ENTRY(clEnqueueTask);
  ENTRY(clEnqueueNativeKernel);
  ENTRY(clEnqueueMarker);
  ENTRY(clEnqueueWaitForEvents);
  ENTRY(clEnqueueBarrier);
  ENTRY(clGetExtensionFunctionAddress);
  ENTRY(clSetEventCallback);
  ENTRY(clCreateSubBuffer);
  ENTRY(clSetMemObjectDestructorCallback);
  ENTRY(clCreateUserEvent);
  ENTRY(clSetUserEventStatus);
  ENTRY(clEnqueueReadBufferRect);
  ENTRY(clEnqueueWriteBufferRect);
  ENTRY(clEnqueueCopyBufferRect);
  ENTRY(clCreateSubDevices);
  ENTRY(clRetainDevice);
  ENTRY(clReleaseDevice);
  ENTRY(clCreateImage);
  ENTRY(clCreateProgramWithBuiltInKernels);
  ENTRY(clCompileProgram);
  ENTRY(clLinkProgram);
  ENTRY(clUnloadPlatformCompiler);
  ENTRY(clGetKernelArgInfo);
  ENTRY(clEnqueueFillBuffer);
  ENTRY(clEnqueueFillImage);
  ENTRY(clEnqueueMigrateMemObjects);
  ENTRY(clEnqueueMarkerWithWaitList);
  ENTRY(clEnqueueBarrierWithWaitList);
  ENTRY(clGetExtensionFunctionAddressForPlatform);
  ENTRY(clCreateCommandQueueWithProperties);
  ENTRY(clSVMAlloc);
  ENTRY(clSVMFree);
  ENTRY(clEnqueueSVMFree);
  ENTRY(clEnqueueSVMMemcpy);
  ENTRY(clEnqueueSVMMemFill);
  ENTRY(clEnqueueSVMMap);
  ENTRY(clEnqueueSVMUnmap);
  ENTRY(clCreateSamplerWithProperties);
  ENTRY(clSetKernelArgSVMPointer);
  ENTRY(clSetKernelExecInfo);
  ENTRY(clCloneKernel);
  ENTRY(clCreateProgramWithIL);
  ENTRY(clEnqueueSVMMigrateMem);
  ENTRY(clGetDeviceAndHostTimer);
  ENTRY(clGetHostTimer);
  ENTRY(clGetKernelSubGroupInfo);
  ENTRY(clSetProgramSpecializationConstant);
  ENTRY(clCreateBufferWithProperties);
  ENTRY(clCreateImageWithProperties);
  ENTRY(clSetContextDestructorCallback);
#undef ENTRY
  table.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
}

Dispatch make_dispatch() {
  Dispatch dispatch{};
  set_core_functions(dispatch.entries);
  set_absent_features(dispatch.entries);
  set_absent_direct3d(dispatch.entries);

  // OpenCL 3.1's one new function follows the last of 3.0.
  const auto suggest = &clGetKernelSuggestedLocalWorkSizeKHR;
  std::memcpy(reinterpret_cast<char*>(&dispatch) +
                  offsetof(cl_icd_dispatch, clSetContextDestructorCallback) + sizeof suggest,
              &suggest, sizeof suggest);
  return dispatch;
}

void* extension_function(std::string_view wanted) {
#define ALIAS(name, function) \
  if (wanted == #name) return reinterpret_cast<void*>(function)
#define ENTRY(name) ALIAS(name, name)
  ALIAS(clIcdGetPlatformIDsKHR, clGetPlatformIDs);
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
