// The code generator makes these instructions out of many things, so the text is the only place to
// catch them all.
#include <charconv>

#include "nir-lite/llvm/gpu_repairs.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

using util::concat;

// LLVM 15 writes a 64-bit rotation as `shl %lhs, X, N; sub %amt2, 64, N; shr %rhs, X, %amt2`, or
// the mirror image.
std::string reduce_rotation_amounts(std::string_view ptx) {
  constexpr std::string_view subtraction = ";\n\tsub.u32 \t%amt2, 64, ";
  std::string repaired;
  for (size_t at = 0; (at = ptx.find(subtraction)) != std::string_view::npos;) {
    const size_t shift = ptx.rfind('\n', at) + 1;
    const size_t amount = ptx.rfind(' ', at) + 1;
    repaired += concat(ptx.substr(0, shift), "\tand.b32 \t%amt2, ", ptx.substr(amount, at - amount),
                       ", 63;\n", ptx.substr(shift, amount - shift), "%amt2", subtraction, "%amt2");
    ptx.remove_prefix(ptx.find(';', at + subtraction.size()));
  }
  return repaired += ptx;
}

// 0 for a register.
unsigned number(std::string_view operand) {
  unsigned value = 0;
  std::from_chars(operand.data(), operand.data() + operand.size(), value);
  return value;
}

std::string repair_instruction(std::string_view line) {
  // The assembler of CUDA 13.0 keeps a 17th bit of these, so -32768 becomes +32768.
  const bool is_short = line.starts_with("\tneg.s16") || line.starts_with("\tabs.s16");
  if (!is_short && !line.starts_with("\tbfe.u64")) return std::string(line);
  auto operands = util::split(line.substr(line.find('%')), ' ');
  for (std::string_view& operand : operands) operand.remove_suffix(1);
  if (is_short)
    return concat("\t{ .reg .b32 %wide; cvt.s32.s16 %wide, ", operands[1], "; ", line.substr(1, 3),
                  ".s32 %wide, %wide; cvt.u16.u32 ", operands[0], ", %wide; }");

  // A field that passes the top bit was a masked arithmetic shift, as in `x / 8`: a logical shift
  // would have lost its mask. LLVM 15 fills it with zeros.
  const unsigned start = number(operands[2]), length = number(operands[3]);
  if (start + length <= 64) return std::string(line);
  return concat("\tshr.s64 \t", operands[0], ", ", operands[1], ", ", start, ";\n\tand.b64 \t",
                operands[0], ", ", operands[0], ", ", UINT64_MAX >> (64 - length), ";");
}

}  // namespace

std::string repair_ptx_text(std::string_view ptx) {
  std::string repaired;
  while (!ptx.empty()) {
    const std::string_view line = ptx.substr(0, ptx.find('\n'));
    repaired += repair_instruction(line) + '\n';
    ptx.remove_prefix(std::min(line.size() + 1, ptx.size()));
  }
  return reduce_rotation_amounts(repaired);
}

}  // namespace indium::nir
