// What every OpenCL C program starts with: the device's macros, the language's types and constants,
// and the user's -D options.
#pragma once

#include "compiler/client.hpp"

namespace indium::compiler {

// Clang's -cl-std option for the request.
std::string standard_option(const SourceRequest& request);

// Whether the prelude deals with this argument, so that Clang must not see it.
bool is_prelude_argument(std::string_view argument);

// Clang's -cl-ext option for the device.
std::string extension_option(const Language& language);

std::string make_prelude(const SourceRequest& request);

}  // namespace indium::compiler
