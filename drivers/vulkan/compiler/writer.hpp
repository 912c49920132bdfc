#pragma once

#include "drivers/vulkan/abi.hpp"
#include "nir-lite/gpu/structurize.hpp"

namespace indium::vulkan {

// A compute shader for Vulkan 1.2, from what the passes and structurize leave of a kernel. Its
// entry point is "main". Throws nir::Error.
std::vector<uint32_t> write_spirv(const nir::Function& kernel, const nir::Structure& structure,
                                  const Target& target);

}  // namespace indium::vulkan
