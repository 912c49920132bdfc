#pragma once

#include <CL/cl.h>

#include <string_view>

namespace indium::core {

// The call that enqueues it, such as "clEnqueueReadBuffer".
std::string_view command_name(cl_command_type type);

}  // namespace indium::core
