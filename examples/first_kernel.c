// Squares eight numbers with an OpenCL kernel. docs/first-kernel.md goes through it.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { count = 8 };

static const char* source =
    "kernel void square(global float* data) {\n"
    "  size_t i = get_global_id(0);\n"
    "  data[i] *= data[i];\n"
    "}\n";

static void check(cl_int error, const char* step) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with error %d\n", step, error);
  exit(1);
}

int main(void) {
  // 1. Find a device, and make a context and a queue for it.
  cl_platform_id platform;
  cl_device_id device;
  cl_int error;
  char name[256];
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking its name");
  printf("device: %s\n", name);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "making a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
  check(error, "making a queue");

  // 2. Build the program. If that fails, the log has the compiler's messages.
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  check(error, "making a program");
  error = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (error != CL_SUCCESS) {
    static char text[65536];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    fputs(text, stderr);
  }
  check(error, "building");
  cl_kernel kernel = clCreateKernel(program, "square", &error);
  check(error, "making a kernel");

  // 3. Put the numbers in a buffer, and make that the kernel's argument.
  float data[count] = {1, 2, 3, 4, 5, 6, 7, 8};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, &error);
  check(error, "making a buffer");
  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting the argument");

  // 4. Launch one work-item for each number, and wait for the result.
  const size_t work_items = count;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL),
        "launching");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL),
        "reading");
  for (int i = 0; i < count; i++) printf("%g%c", data[i], i + 1 < count ? ' ' : '\n');

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
