// An instruction as LLVM's disassembler prints it, taken apart. The text is the one form that is
// the same in every version of LLVM: opcode and operand numbers are not.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace indium::sim::amdgpu {

constexpr unsigned vector_register_count = 256, general_sgpr_count = 106;
// Special scalar registers follow the general ones.
constexpr uint16_t vcc_register = 106, flat_scratch_register = 108, m0_register = 124,
                   exec_register = 126, scalar_register_count = 128;

enum class Type : uint8_t { None, Flag, U16, I16, F16, U32, I32, F32, U64, I64, F64 };

constexpr unsigned bits_of(Type type) {
  return type >= Type::U64 ? 64 : type >= Type::U32 ? 32 : 16;
}
constexpr bool is_float(Type type) {
  return type == Type::F16 || type == Type::F32 || type == Type::F64;
}

struct Operand {
  // None is `off` or `null`, which reads as zero and drops what is written.
  enum class Kind : uint8_t { None, Vector, Scalar, Scc, Constant };
  Kind kind = Kind::None;
  uint16_t index = 0, count = 1;
  bool negate = false, absolute = false, sign_extend = false, high_half = false;
  bool is_loaded = false;  // the destination of a memory instruction
  uint64_t value = 0;
  // Constants whose bits depend on the type that is read.
  bool is_literal = false;
  std::optional<double> real = {};

  // With `value` as an instruction sees it that reads this type.
  Operand as(Type type) const;
};

struct Syntax {
  // Without the suffix that gives the encoding.
  std::string name;
  std::string encoding;
  std::vector<Operand> operands;
  // Whoever decodes the instruction takes those that it understands. One left over is an error.
  std::map<std::string, std::string, std::less<>> modifiers;
  std::array<uint32_t, 3> words{};
  unsigned size = 0;

  std::optional<std::string> take(std::string_view modifier);
  bool take_flag(std::string_view modifier) { return take(modifier).has_value(); }
  int64_t take_number(std::string_view modifier, int64_t otherwise = 0);
  // A list such as [0,1,1], with its first entry in bit 0.
  unsigned take_bits(std::string_view modifier, unsigned otherwise = 0);
  // Fails unless there are so many operands.
  void expect_operands(size_t count) const;
  // The low half of the first word, in place of how it was printed.
  uint16_t take_immediate();
};

struct Disassembly {
  std::string text;
  // Two for a dual-issue instruction.
  std::vector<Syntax> parts;
};

// Loads LLVM when first called.
Disassembly disassemble(std::span<const uint32_t> words, unsigned lanes);

bool remove_prefix(std::string& text, std::string_view prefix);
bool remove_suffix(std::string& text, std::string_view suffix);
bool replace(std::string& text, std::string_view part, std::string_view replacement);

}  // namespace indium::sim::amdgpu
