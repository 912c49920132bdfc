#pragma once

#include <string>
#include <string_view>

namespace indium::util {

// A path that no other file has, ending in `name`, for a debugger or profiler to read later. It is
// in a private folder under $TMPDIR, which is left behind.
std::string new_debug_file(std::string_view name);

// Whether a debugger is attached to the process.
bool is_traced();

}  // namespace indium::util
