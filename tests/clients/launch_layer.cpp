// An OpenCL layer that names each kernel launch on standard error. Clients fall back to their own
// CPU code without a word, and this shows whether they did.

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

namespace {

const cl_icd_dispatch* below;
cl_icd_dispatch layer;

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
               const size_t* size, const size_t* group, cl_uint wait_count, const cl_event* waits,
               cl_event* event) {
  const cl_int status = below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size,
                                                      group, wait_count, waits, event);
  size_t length = 0;
  below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &length);
  std::string name(length, '\0');
  below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, length, name.data(), nullptr);
  if (status == CL_SUCCESS) std::fprintf(stderr, "launched: %s\n", name.c_str());
  return status;
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_ret != nullptr) *size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_ret,
                   const cl_icd_dispatch** dispatch_ret) {
  below = target;
  *count_ret = std::min<cl_uint>(count, sizeof layer / sizeof(void*));
  std::memcpy(&layer, target, *count_ret * sizeof(void*));
  layer.clEnqueueNDRangeKernel = enqueue;
  *dispatch_ret = &layer;
  return CL_SUCCESS;
}

// Newer loaders, such as those that come with PyPI's packages, want these two as well.
extern "C" cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target,
                                            cl_uint* count_ret,
                                            const cl_icd_dispatch** dispatch_ret,
                                            const cl_properties*) {
  return clInitLayer(count, target, count_ret, dispatch_ret);
}

extern "C" cl_int clDeinitLayer() { return CL_SUCCESS; }
