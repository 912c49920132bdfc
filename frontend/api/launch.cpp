// Running kernels.
#include "frontend/core/launch.hpp"

#include <algorithm>
#include <cstring>

#include "frontend/api/enqueue.hpp"
#include "frontend/api/kernel.hpp"
#include "frontend/api/memory.hpp"

namespace indium::api {
namespace {

// Puts the buffers' host addresses in place of their handles in `block`, a copy of `args`.
void patch_buffers(Command& command, const Context& context, util::Bytes& block, const void* args,
                   std::span<const cl_mem> buffers, const void** locations) {
  for (cl_mem handle : buffers) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(*locations++) - reinterpret_cast<uintptr_t>(args);
    require(saturating_add(offset, sizeof(void*)) <= block.size(), CL_INVALID_VALUE,
            "a location lies outside the arguments");
    void* pointer = nullptr;
    if (handle) {
      Memory& buffer = unwrap_buffer(context, handle);
      pointer = buffer.host_memory();
      command.use_on_device(buffer.whole(), Access::Modify);
    }
    std::memcpy(&block[offset], &pointer, sizeof pointer);
  }
}

}  // namespace

void change_grid(Grid& grid, const size_t* offset, const size_t* global, const size_t* local) {
  if (offset) std::copy_n(offset, grid.dimensions, grid.offset.begin());
  if (global) std::copy_n(global, grid.dimensions, grid.global.begin());
  if (local) std::copy_n(local, grid.dimensions, grid.local.emplace(abi::Extent3{1, 1, 1}).begin());
  for (size_t axis = 0; axis < grid.dimensions; ++axis)
    require(grid.offset[axis] <= SIZE_MAX - grid.global[axis], CL_INVALID_GLOBAL_OFFSET,
            "the offset and the global size add up to more than a size_t holds");
}

Grid checked_grid(cl_uint dimensions, const size_t* offset, const size_t* global,
                  const size_t* local) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "work_dim is not 1 to 3");
  Grid grid{.dimensions = dimensions};
  std::fill_n(grid.global.begin(), dimensions, 0);
  change_grid(grid, offset, global, local);
  return grid;
}

extern "C" {

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint num_waits, const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    const Kernel& kernel = unwrap_in<Kernel>(q.context(), handle);
    return launch_command(CL_COMMAND_NDRANGE_KERNEL, kernel, kernel.arguments,
                          checked_grid(dimensions, offset, global, local), q.device());
  });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel handle, cl_uint num_waits,
                     const cl_event* waits, cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    const Kernel& kernel = unwrap_in<Kernel>(q.context(), handle);
    return launch_command(CL_COMMAND_TASK, kernel, kernel.arguments,
                          Grid{.local = abi::Extent3{1, 1, 1}}, q.device());
  });
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue handle, cl_kernel kernel_handle,
                                            cl_uint dimensions, const size_t* offset,
                                            const size_t* global, size_t* suggested) {
  return guard(__func__, [&] {
    const Queue& queue = unwrap<Queue>(handle);
    const Kernel& kernel = unwrap_in<Kernel>(queue.context(), kernel_handle);
    const KernelCode& code = kernel.code(queue.device());
    require(kernel.arguments.all_set(), CL_INVALID_KERNEL_ARGS, "an argument is not set");
    const Grid grid = checked_grid(dimensions, offset, global, nullptr);
    require(!grid.empty(), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is null or zero");
    require(suggested, CL_INVALID_VALUE, "there is no room for a result");
    std::copy_n(resolve_local_size(grid, code, queue.device()).begin(), dimensions, suggested);
  });
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void*), void* args,
                             size_t size, cl_uint num_buffers, const cl_mem* buffers,
                             const void** locations, cl_uint num_waits, const cl_event* waits,
                             cl_event* event) {
  return enqueue(__func__, queue, {num_waits, waits, event}, [&](Queue& q) {
    require(function, CL_INVALID_VALUE, "the function is null");
    const std::span<std::byte> given = checked_list(static_cast<std::byte*>(args), size);
    checked_list(locations, num_buffers);
    require(q.device().runs_native_kernels(), CL_INVALID_OPERATION,
            "the device runs no native kernels");

    Command command(CL_COMMAND_NATIVE_KERNEL);
    util::Bytes block(given.begin(), given.end());
    patch_buffers(command, q.context(), block, args, checked_list(buffers, num_buffers), locations);
    command.add_step(pipe::HostCall{[function, block = std::move(block)]() mutable {
      function(block.empty() ? nullptr : block.data());
    }});
    return command;
  });
}

}  // extern "C"
}  // namespace indium::api
