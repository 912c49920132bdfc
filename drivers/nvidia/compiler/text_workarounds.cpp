// Works around faults of LLVM 15's code generator and of CUDA 13.0's assembler. The code generator
// makes these instructions out of many things, so the text is the only place to catch them all.
#include <charconv>

#include "drivers/nvidia/compiler/ptx_lines.hpp"
#include "drivers/nvidia/compiler/workarounds.hpp"
#include "util/text.hpp"

namespace indium::nvidia {
namespace {

using util::concat;

// LLVM 15 writes a 64-bit rotation as `shl %lhs, X, N; sub %amt2, 64, N; shr %rhs, X, %amt2`, or
// the mirror image.
std::string reduce_rotation_amounts(std::string_view ptx) {
  constexpr std::string_view subtraction = ";\n\tsub.u32 \t%amt2, 64, ";
  std::string rewritten;
  for (size_t at = 0; (at = ptx.find(subtraction)) != std::string_view::npos;) {
    const size_t shift = ptx.rfind('\n', at) + 1;
    const size_t amount = ptx.rfind(' ', at) + 1;
    rewritten +=
        concat(ptx.substr(0, shift), "\tand.b32 \t%amt2, ", ptx.substr(amount, at - amount),
               ", 63;\n", ptx.substr(shift, amount - shift), "%amt2", subtraction, "%amt2");
    ptx.remove_prefix(ptx.find(';', at + subtraction.size()));
  }
  return rewritten += ptx;
}

// 0 for a register.
int64_t number(std::string_view operand) {
  int64_t value = 0;
  std::from_chars(operand.data(), operand.data() + operand.size(), value);
  return value;
}

std::string min_or_max_as_selection(std::string_view name) {
  return concat(".reg .pred %t; setp.", name.starts_with("min") ? "lt" : "gt", name.substr(3),
                " %t, $1, $2; selp.b", name.substr(5), " $0, $1, $2, %t");
}

// What should stand for an instruction, or nothing. $0 to $9 are its operands.
std::string replacement(const PtxLine& line, const PtxRegisters& negations) {
  const auto& [text, name, operands] = line;
  // LLVM fills a field that passes the top bit with zeros. It was a masked arithmetic shift, as in
  // `x / 8`: a logical shift would have lost its mask.
  if (name == "bfe.u64" && number(operands[2]) + number(operands[3]) > 64)
    return concat("shr.s64 $0, $1, $2; and.b64 $0, $0, ", UINT64_MAX >> (64 - number(operands[3])));
  // LLVM makes a product of a widening shift, even if the factor does not fit. A true product by
  // that number has become a shift and a negation by then.
  if (name == "mul.wide.s32" && number(operands[2]) == INT32_MIN)
    return "cvt.s64.s32 $0, $1; shl.b64 $0, $0, 31";
  if (name == "mul.wide.s16" && number(operands[2]) == INT16_MIN)
    return "cvt.s32.s16 $0, $1; shl.b32 $0, $0, 15";

  // The assembler keeps a 17th bit of these, so -32768 becomes +32768.
  if (name == "neg.s16" || name == "abs.s16")
    return concat(".reg .b32 %t; cvt.s32.s16 %t, $1; ", name.substr(0, 3),
                  ".s32 %t, %t; cvt.u16.u32 $0, %t");
  // It takes a choice between 1 and -0 for a comparison's result, whose zero has no sign.
  if (name == "selp.f32" && (operands[1] == "0f80000000" || operands[2] == "0f80000000"))
    return "selp.b32 $0, $1, $2, $3";
  // It forgets that the least integer stays negative.
  if (name == "abs.s32")
    return ".reg .b32 %t; .reg .pred %negative; neg.s32 %t, $1; setp.lt.s32 %negative, $1, 0; "
           "selp.b32 $0, %t, $1, %negative";
  if (name == "abs.s64") return ".reg .b64 %t; neg.s64 %t, $1; max.s64 $0, $1, %t";
  // For sm_90 it merges a comparison of the result into these, and gets its answer wrong.
  if (line.is({"min.s16", "min.u16", "max.s16", "max.u16"})) return min_or_max_as_selection(name);
  // For sm_90 it merges two of these into one, and drops the sign of a negated second operand.
  if (line.is({"min.s32", "min.u32", "max.s32", "max.u32"}) && negations.contains(operands[2]))
    return min_or_max_as_selection(name);
  // It merges `(-x >> 3) + y` into one instruction, which negates after it has shifted. This was
  // seen in the machine code only.
  if (name == "shr.s32" && negations.contains(operands[1]) && is_ptx_number(operands[2]))
    return concat("bfe.s32 $0, $1, $2, ", 32 - number(operands[2]));
  return "";
}

std::string rewrite_line(const PtxLine& line, const PtxRegisters& negations) {
  const std::string pattern = replacement(line, negations);
  if (pattern.empty()) return std::string(line.text);

  std::string rewritten = "\t{ ";
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$')
      rewritten += line.operands[pattern[++at] - '0'];
    else
      rewritten += pattern[at];
  }
  return rewritten + "; }";
}

}  // namespace

std::string rewrite_text(std::string_view ptx) {
  const std::vector<PtxLine> lines = parse_ptx(ptx);
  const PtxRegisters negations = find_negations(lines);
  std::string rewritten;
  for (const PtxLine& line : lines) rewritten += rewrite_line(line, negations) + '\n';
  return reduce_rotation_amounts(rewritten);
}

}  // namespace indium::nvidia
