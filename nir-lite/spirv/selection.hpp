// Leaves out the functions that one kernel does not need, so that the time to compile it does not
// grow with the rest of its program.
#pragma once

#include "nir-lite/spirv/source.hpp"

namespace indium::nir::spirv {

using Code = std::span<const Instruction>;

// Each of `functions` starts with its OpFunction. All of them stay if the kernel imports a symbol.
void keep_functions_of(std::string_view kernel, const Source& source, Code declarations,
                       std::vector<Code>& functions);

}  // namespace indium::nir::spirv
