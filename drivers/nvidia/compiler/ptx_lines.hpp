// Reads the PTX that LLVM writes, as far as its workarounds need.
#pragma once

#include <initializer_list>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace indium::nvidia {

struct PtxLine {
  std::string_view text;
  // Both are empty unless it is an instruction with a register. The result is the first operand.
  std::string_view name;
  std::vector<std::string_view> operands;

  bool is(std::initializer_list<std::string_view> name_prefixes) const;
};

using PtxRegisters = std::unordered_set<std::string_view>;

std::vector<PtxLine> parse_ptx(std::string_view ptx);

bool is_ptx_number(std::string_view operand);

// The registers in which the assembler may see a negated integer. Once it has unrolled a loop,
// `i - x`, `-x + i` and `i * x` may be among them.
PtxRegisters find_negations(const std::vector<PtxLine>& lines);

}  // namespace indium::nvidia
