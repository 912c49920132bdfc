// IGC's output: an ELF file with the code, its constant data, and a description in YAML.
#pragma once

#include "drivers/intel/abi.hpp"
#include "drivers/intel/compiler/parameters.hpp"

namespace indium::intel {

// Throws for a kernel that needs anything that the runtime half does not provide.
KernelCode read_zebin(util::ByteView zebin, std::string_view kernel, const Parameters& parameters,
                      uint32_t launch_block_size);

// The part of that which reads the description.
void read_ze_info(std::string_view yaml, std::string_view kernel, std::span<const uint32_t> sources,
                  uint32_t launch_block_size, KernelCode& code);

}  // namespace indium::intel
