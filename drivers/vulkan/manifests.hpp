// Finds Vulkan's drivers as its loader does. The loader itself would open every one of them.
#pragma once

#include <string>
#include <vector>

namespace indium::vulkan {

// Whether the environment names the drivers, so that the installed ones do not count.
bool drivers_are_chosen();

// The libraries that the manifests name, each once, for dlopen. INDIUM_DEBUG=drivers tells of a
// manifest that cannot be read.
std::vector<std::string> find_driver_libraries();

}  // namespace indium::vulkan
