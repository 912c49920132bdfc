// Just enough of SPIR-V's encoding to filter a module.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace indium::compiler {

constexpr size_t header_words = 5;

// All of its words, and so never empty.
using Instruction = std::span<const uint32_t>;

inline spv::Op opcode(Instruction instruction) {
  return static_cast<spv::Op>(instruction[0] & spv::OpCodeMask);
}

constexpr uint32_t first_word(spv::Op opcode, size_t word_count) {
  return static_cast<uint32_t>(word_count) << spv::WordCountShift | opcode;
}

// Empty unless the module is in this machine's byte order and its lengths add up.
inline std::optional<std::vector<Instruction>> split_instructions(
    std::span<const uint32_t> module) {
  if (module.size() < header_words || module[0] != spv::MagicNumber) return std::nullopt;
  std::vector<Instruction> instructions;
  for (auto rest = module.subspan(header_words); !rest.empty();) {
    const size_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) return std::nullopt;
    instructions.push_back(rest.first(length));
    rest = rest.subspan(length);
  }
  return instructions;
}

}  // namespace indium::compiler
