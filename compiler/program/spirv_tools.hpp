// What Indium uses of SPIRV-Tools. A failure throws nir::Error.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace indium::compiler {

// Empty if the validator has none. It decides nothing: real producers break its rules.
std::string validator_objection(std::span<const uint32_t> words);
std::string disassemble_spirv(std::span<const uint32_t> words);
std::vector<uint32_t> assemble_spirv(const std::string& text);

}  // namespace indium::compiler
