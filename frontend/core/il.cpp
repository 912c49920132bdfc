#include "frontend/core/il.hpp"

#include <cstring>
#include <spirv/unified1/spirv.hpp>

#include "frontend/core/error.hpp"

namespace indium::core {
namespace {

constexpr size_t header_words = 5;

}  // namespace

Il::Il(util::ByteView bytes) : bytes_(bytes.begin(), bytes.end()), words_(bytes.size() / 4) {
  require(bytes.size() % 4 == 0 && words_.size() > header_words, CL_INVALID_VALUE,
          "the length is not that of a SPIR-V module");
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  if (words_[0] != spv::MagicNumber)
    for (uint32_t& word : words_) word = __builtin_bswap32(word);
  require(words_[0] == spv::MagicNumber, CL_INVALID_VALUE, "SPIR-V's magic number is missing");
  find_constants();
}

// Decorations come before types, and types before their constants.
void Il::find_constants() {
  std::map<uint32_t, uint32_t> specialization_ids;
  std::map<uint32_t, uint32_t> type_sizes;
  for (auto rest = std::span(words_).subspan(header_words); !rest.empty();) {
    const size_t length = rest[0] >> spv::WordCountShift;
    require(length != 0 && length <= rest.size(), CL_INVALID_VALUE,
            "a SPIR-V instruction has an impossible length");
    auto operand = [&](size_t index) { return index + 1 < length ? rest[index + 1] : 0; };
    switch (rest[0] & spv::OpCodeMask) {
      case spv::OpDecorate:
        if (operand(1) == spv::DecorationSpecId) specialization_ids[operand(0)] = operand(2);
        break;
      case spv::OpTypeBool: type_sizes[operand(0)] = 1; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: type_sizes[operand(0)] = operand(1) / 8; break;
      case spv::OpSpecConstant:
      case spv::OpSpecConstantTrue:
      case spv::OpSpecConstantFalse:
        if (const auto id = specialization_ids.find(operand(1)); id != specialization_ids.end())
          constant_sizes_[id->second] = type_sizes[operand(0)];
        break;
      default: break;
    }
    rest = rest.subspan(length);
  }
}

void Il::specialize(uint32_t id, util::ByteView value) {
  const auto constant = constant_sizes_.find(id);
  require(constant != constant_sizes_.end(), CL_INVALID_SPEC_ID, "no constant has this ID");
  uint64_t bits = 0;
  require(value.data() && value.size() == constant->second && value.size() <= sizeof bits,
          CL_INVALID_VALUE, "the value is null or its size is not the constant's");
  std::memcpy(&bits, value.data(), value.size());
  constant_values_[id] = bits;
}

pipe::SpirvModule Il::module(const pipe::CodeOptions& options) const {
  pipe::SpirvModule module{.words = words_, .options = options};
  for (const auto& [id, bits] : constant_values_) module.specialization.push_back({id, bits});
  return module;
}

}  // namespace indium::core
