// Names that the OpenCL C compiler gives, and that messages take apart again.
#pragma once

#include <string_view>

namespace indium::abi {

// Comes before the mangled name of a program's own function, to hide it from the translator.
constexpr std::string_view overload_prefix = "overload.";

}  // namespace indium::abi
