// Finds Indium's own programs from the place of the running code, so that a prefix can be moved.
#pragma once

#include <string>
#include <string_view>

namespace indium::util {

// `built` is the program's path from the top of a build tree. `installed` is its path from the
// folder where the calling library or executable is installed. The result need not exist.
std::string locate_program(std::string_view built, std::string_view installed);

}  // namespace indium::util
