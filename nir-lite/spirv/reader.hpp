#pragma once

#include <span>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct ReadOptions {
  std::map<uint32_t, uint64_t> specialization;  // Bits by SpecId.
  bool relaxed_math = false;
  // For a module that is a whole program: what this kernel does not need may be left out.
  std::string_view only_kernel;
};

// Adds the functions and variables of a SPIR-V module to `module`, unlinked. Throws Error.
void read_spirv(std::span<const uint32_t> words, const ReadOptions& options, Module& module);

}  // namespace indium::nir
