#include "nir-lite/spirv/instruction.hpp"

#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

constexpr size_t header_words = 5;
constexpr uint32_t newest_version = 0x00010600;
constexpr Id largest_bound = 0x3fffff;  // The specification's universal limit.

Instruction decode(std::span<const uint32_t> words, Id bound) {
  Instruction instruction{.opcode = static_cast<spv::Op>(words[0] & spv::OpCodeMask),
                          .operands = words.subspan(1)};
  const auto take_id = [&] {
    const Id id = instruction[0];
    if (id == 0 || id >= bound) malformed("ID ", id, " is out of bounds");
    instruction.operands = instruction.from(1);
    return id;
  };
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(instruction.opcode, &has_result, &has_type);
  // Older headers give it a type, which it never had.
  if (instruction.opcode == spv::OpAsmTargetINTEL) has_type = false;
  if (has_type) instruction.type = take_id();
  if (has_result) instruction.result = take_id();
  return instruction;
}

// A structure or a composite that is too long for one instruction goes on in the next.
bool is_continuation(spv::Op opcode) {
  constexpr unsigned composite_construct_continued = 6096;
  return opcode == spv::OpTypeStructContinuedINTEL ||
         opcode == spv::OpConstantCompositeContinuedINTEL ||
         opcode == spv::OpSpecConstantCompositeContinuedINTEL ||
         static_cast<unsigned>(opcode) == composite_construct_continued;
}

void continue_last(Binary& binary, std::span<const uint32_t> more) {
  if (binary.instructions.empty()) malformed("it starts with a continuation");
  std::span<const uint32_t>& operands = binary.instructions.back().operands;
  if (binary.joined.empty() || binary.joined.back().data() != operands.data())
    binary.joined.emplace_back(operands.begin(), operands.end());
  binary.joined.back().insert(binary.joined.back().end(), more.begin(), more.end());
  operands = binary.joined.back();
}

}  // namespace

void Instruction::fail_short() const {
  malformed(named(Kind::Instruction, opcode), " lacks operands");
}

std::string_view Instruction::string(size_t index, size_t* next) const {
  const std::span<const uint32_t> words = from(index);
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const size_t length = bytes.find('\0');
  if (length == std::string_view::npos) malformed("a string has no end");
  if (next != nullptr) *next = index + length / sizeof(uint32_t) + 1;
  return bytes.substr(0, length);
}

Binary split_instructions(std::span<const uint32_t> words) {
  if (words.size() < header_words || words[0] != spv::MagicNumber) malformed("it has no header");
  if (words[1] > newest_version)
    unsupported("version ", words[1] >> 16, ".", (words[1] >> 8) & 0xff);
  Binary binary{.generator = words[2], .bound = words[3]};
  if (binary.bound > largest_bound) unsupported("more than ", largest_bound, " IDs");
  binary.instructions.reserve(words.size() / 4);
  for (words = words.subspan(header_words); !words.empty();) {
    const size_t length = words[0] >> spv::WordCountShift;
    if (length == 0 || length > words.size()) malformed("an instruction has a wrong length");
    if (is_continuation(static_cast<spv::Op>(words[0] & spv::OpCodeMask)))
      continue_last(binary, words.subspan(1, length - 1));
    else
      binary.instructions.push_back(decode(words.first(length), binary.bound));
    words = words.subspan(length);
  }
  return binary;
}

}  // namespace indium::nir::spirv
