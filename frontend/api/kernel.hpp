// Checks on arguments and grids, for kernels and for the launches in command buffers.
#pragma once

#include "frontend/api/entry.hpp"
#include "frontend/core/grid.hpp"

namespace indium::api {

const abi::KernelArg& checked_argument(const Kernel& kernel, cl_uint index);

// Each changes `arguments`, which are for `kernel`, only if all is well.
void set_argument(const Kernel& kernel, Arguments& arguments, cl_uint index, size_t size,
                  const void* value);
void set_pointer_argument(const Kernel& kernel, Arguments& arguments, cl_uint index,
                          const void* pointer);
void set_exec_info(const Kernel& kernel, Arguments& arguments, cl_kernel_exec_info name,
                   size_t size, const void* value);

// A null global size means no work.
Grid checked_grid(cl_uint dimensions, const size_t* offset, const size_t* global,
                  const size_t* local);
// Replaces what is not null.
void change_grid(Grid& grid, const size_t* offset, const size_t* global, const size_t* local);

}  // namespace indium::api
