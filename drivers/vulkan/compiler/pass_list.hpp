#pragma once

#include "drivers/vulkan/abi.hpp"
#include "nir-lite/passes/pass_list.hpp"

namespace indium::vulkan {

nir::PassList list_passes(const Target& target, const nir::LowerOptions& options);

}  // namespace indium::vulkan
