// The binary form of SPIR-V, with every access checked.
#pragma once

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include "nir-lite/spirv/reader.hpp"
#include "util/text.hpp"

namespace indium::nir::spirv {

using Id = uint32_t;

// It fails the build only if a kernel needs the function or the variable in which it was met.
class Unsupported : public Error {
  using Error::Error;
};

template <typename... Parts>
[[noreturn]] void malformed(const Parts&... parts) {
  throw InvalidSpirv(util::concat("invalid SPIR-V: ", parts...));
}

template <typename... Parts>
[[noreturn]] void unsupported(const Parts&... parts) {
  throw Unsupported(util::concat("unsupported SPIR-V: ", parts...));
}

struct Instruction {
  spv::Op opcode = spv::OpNop;
  Id type = 0;  // 0 when it has none, as for `result`.
  Id result = 0;
  std::span<const uint32_t> operands;  // The words that follow those two.

  size_t size() const { return operands.size(); }
  uint32_t operator[](size_t index) const {
    if (index >= size()) fail_short();
    return operands[index];
  }
  std::span<const uint32_t> from(size_t index) const {
    if (index > size()) fail_short();
    return operands.subspan(index);
  }
  // The string that starts at operand `index`. `next` receives the index of the operand after it.
  std::string_view string(size_t index, size_t* next = nullptr) const;

 private:
  [[noreturn]] void fail_short() const;
};

struct Binary {
  uint32_t generator = 0;
  Id bound = 0;
  std::vector<Instruction> instructions;     // They point into the words, or into `joined`.
  std::deque<std::vector<uint32_t>> joined;  // The operands of continued instructions.
};

// Needs the host's byte order.
Binary split_instructions(std::span<const uint32_t> words);

}  // namespace indium::nir::spirv
