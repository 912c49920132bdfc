// OpenCL without linking a loader. For child processes only: failures throw, and nothing is
// released.
#pragma once

#include <string>
#include <vector>

namespace indium::doctor {

// The platforms that the system's ICD loader offers.
std::vector<std::string> loader_platform_names();

// These go straight to Indium's `library`, so that no other ICD is involved.
void load_library(const std::string& library);
std::vector<std::string> device_names(const std::string& library);
// Builds a kernel that needs the math library, runs it and checks its result.
void run_trial(const std::string& library, size_t device_index);

}  // namespace indium::doctor
