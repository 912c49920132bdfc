#pragma once

#include "nir-lite/spirv/source.hpp"

namespace indium::nir::spirv {

// Makes kernels of the entry points among `declarations`, whose functions must have been read.
// Their launch blocks are laid out later.
void read_kernels(Source& source, std::span<const Instruction> declarations);

}  // namespace indium::nir::spirv
