#pragma once

#include <functional>

#include "drivers/amdgpu/abi.hpp"

namespace indium::amdgpu {

// May change a section of instructions.
using CodePatch = std::function<void(std::span<std::byte>)>;

// Links the relocatable object that LLVM made of one kernel. Leaves max_group_size unset. Throws
// util::ElfError, also for a kernel that needs what only an HSA runtime provides.
KernelCode link_code_object(util::ByteView object, const std::string& kernel,
                            const CodePatch& patch);

}  // namespace indium::amdgpu
