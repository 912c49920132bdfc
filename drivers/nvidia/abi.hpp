// What nvidia's runtime half and compiler half agree on. The result of compile_kernel is PTX.
#pragma once

#include <string>
#include <string_view>

#include "drivers/common/variant.hpp"
#include "nir-lite/abi/program_info.hpp"

namespace indium::nvidia {

constexpr uint32_t warp_size = 32;

// Older GPUs lack PTX's memory model.
constexpr uint32_t oldest_architecture = 70;

// Travels as KernelRequest::target, in the form "sm_80".
struct Target {
  std::string chip = "sm_80";
  common::Variant variant = {};

  // The compute capability, times ten; or 0 if the chip's name gives none.
  uint64_t architecture() const;
};

std::string to_text(const Target& target);
Target parse_target(std::string_view text);  // Throws std::invalid_argument.

// A kernel's one parameter is its launch block, followed by this. A launch that CUDA cannot run as
// one grid is cut into several.
struct GridPart {
  abi::Extent3 first_group;
};

inline uint32_t parameter_size(const abi::KernelInfo& kernel) {
  return kernel.launch_block_size() + sizeof(GridPart);
}

// A kernel's name in PTX.
std::string entry_name(std::string_view kernel);

}  // namespace indium::nvidia
