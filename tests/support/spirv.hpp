// SPIR-V from assembly text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace indium::test {

// The parts of a module in which tests differ.
struct SpirvText {
  std::string header;        // Entry points, execution modes, names and decorations.
  std::string declarations;  // They follow common types and constants, which spirv.cpp lists.
  std::string functions;
};

// Throws for bad syntax, but validates nothing.
std::vector<uint32_t> assemble(const SpirvText& text);

}  // namespace indium::test
