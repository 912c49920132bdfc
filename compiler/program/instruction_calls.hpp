// Instructions that not every translator can write. Each goes through it as the call of an import
// that is named "__instruction.OPCODE", with any suffix, and has the instruction's operands.
#pragma once

#include <cstdint>
#include <vector>

namespace indium::compiler {

constexpr const char* instruction_prefix = "__instruction.";

void replace_instruction_calls(std::vector<uint32_t>& module);

}  // namespace indium::compiler
