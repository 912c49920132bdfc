// From a kernel, its arguments and a grid to a command.
#pragma once

#include "frontend/core/grid.hpp"

namespace indium::core {

Command launch_command(cl_command_type type, const Kernel& kernel, const Arguments& arguments,
                       const Grid& grid, const Device& device);

// Bytes that a group needs for the kernel's variables and for the arguments set so far.
uint64_t local_memory_size(const abi::KernelInfo& info, const Arguments& arguments);

}  // namespace indium::core
