#pragma once

#include <span>

#include "drivers/amdgpu/abi.hpp"

namespace indium::amdgpu {

// Mends what LLVM gets wrong in its last passes, where no workaround of the IR reaches. Nothing
// moves.
void patch_machine_code(std::span<std::byte> code, const Target& target);

}  // namespace indium::amdgpu
