// The way from SPIR-V to Intel's graphics compiler. Failures throw nir::Error.
#pragma once

#include "drivers/intel/abi.hpp"

namespace indium::intel {

// Returns a zebin.
util::Bytes run_igc(std::span<const uint32_t> spirv, const Target& target, bool flushes_subnormals);

// Once SPIRV-Tools has found it valid.
std::string disassemble(std::span<const uint32_t> spirv);

}  // namespace indium::intel
