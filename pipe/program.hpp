// A program as it travels between the frontend, the compiler and a driver.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "nir-lite/abi/program_info.hpp"

namespace indium::pipe {

struct SpecializationValue {
  uint32_t id = 0;
  uint64_t bits = 0;
};

// Build options that outlive the translation to SPIR-V.
struct CodeOptions {
  bool optimize = true;
  bool relaxed_math = false;  // -cl-fast-relaxed-math or -cl-unsafe-math-optimizations.
  bool denormals_may_flush = false;
  bool exact_division = false;  // -cl-fp32-correctly-rounded-divide-sqrt.
};

// One translation unit.
struct SpirvModule {
  std::vector<uint32_t> words;
  std::vector<SpecializationValue> specialization;
  CodeOptions options;
};

// Modules that are known to link.
struct Program {
  std::vector<SpirvModule> modules;
  abi::ProgramInfo info;
  std::array<uint8_t, 16> digest{};  // Of the modules.
};

}  // namespace indium::pipe
