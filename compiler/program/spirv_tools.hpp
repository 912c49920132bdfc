// What Indium uses of SPIRV-Tools. A failure throws nir::Error.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace indium::compiler {

void validate_spirv(std::span<const uint32_t> module);
std::string disassemble_spirv(std::span<const uint32_t> words);
std::vector<uint32_t> assemble_spirv(const std::string& text);

}  // namespace indium::compiler
