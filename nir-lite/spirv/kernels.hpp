#pragma once

#include "nir-lite/spirv/source.hpp"

namespace indium::nir::spirv {

// Makes kernels of the entry points among `declarations`, whose functions must have been read.
// Their launch blocks are laid out later.
// `module_number` differs between the modules of a program, and is 0 for the first.
void read_kernels(Source& source, std::span<const Instruction> declarations, size_t module_number);

}  // namespace indium::nir::spirv
