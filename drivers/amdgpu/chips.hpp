#pragma once

#include <cstdint>
#include <string_view>

namespace indium::amdgpu {

// LLVM's name for the chip that the kernel describes so. Throws pipe::Error, with the chip's name,
// if the driver does not support it.
std::string_view identify_chip(uint32_t family, uint32_t external_revision);

}  // namespace indium::amdgpu
