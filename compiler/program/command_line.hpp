#pragma once

#include <string>
#include <vector>

namespace indium::compiler {

// The offline compiler. Returns the exit status.
int run_command_line(const std::vector<std::string>& arguments);

}  // namespace indium::compiler
