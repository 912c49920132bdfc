#pragma once

#include <cstdint>
#include <string_view>

namespace indium::amdgpu {

struct Chip {
  std::string_view name;       // "Navi 31"
  std::string_view processor;  // LLVM's name for it: "gfx1100".
};

// From the kernel's description. Throws pipe::Error, with the chip's name, if the driver does not
// support it.
Chip identify_chip(uint32_t family, uint32_t external_revision);

}  // namespace indium::amdgpu
