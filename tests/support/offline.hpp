// Lets another producer compile the tests' kernels: TEST_OFFLINE_COMPILER is a command that finds
// the build options in $OPTIONS and the file's name in $SOURCE, and writes SPIR-V to standard
// output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace indium::test {

// Empty if the variable is not set, or the command fails.
std::vector<uint32_t> compile_offline(const std::string& source, const std::string& options);

}  // namespace indium::test
