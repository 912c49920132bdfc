#include "nir-lite/llvm/debug_types.hpp"

#include <llvm-c/DebugInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include <vector>

#include "nir-lite/abi/debug_types.hpp"
#include "util/system.hpp"

namespace indium::nir {
namespace {

using namespace abi::debug_type;
namespace dwarf = llvm::dwarf;

class TypeReader {
 public:
  TypeReader(LLVMDIBuilderRef builder, std::string_view text) : builder_(builder), rest_(text) {}

  LLVMMetadataRef read() {
    constexpr uint64_t pointer_bits = 64;
    if (rest_.empty()) return nullptr;
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    switch (letter) {
      case Bool: return read_number(dwarf::DW_ATE_boolean);
      case Signed: return read_number(dwarf::DW_ATE_signed);
      case Unsigned: return read_number(dwarf::DW_ATE_unsigned);
      case Float: return read_number(dwarf::DW_ATE_float);
      case Array:
      case Vector: return read_elements(letter == Vector);
      case Structure: return read_structure();
      case Pointer:
        return LLVMDIBuilderCreatePointerType(builder_, read(), pointer_bits, 0, 0, "", 0);
      case Reference: {
        LLVMMetadataRef target = read();
        return target != nullptr ? LLVMDIBuilderCreateReferenceType(
                                       builder_, dwarf::DW_TAG_reference_type, target)
                                 : nullptr;
      }
      default: return nullptr;
    }
  }

 private:
  std::string_view word() {
    const std::string_view taken = rest_.substr(0, rest_.find(word_end));
    rest_.remove_prefix(std::min(taken.size() + 1, rest_.size()));
    return taken;
  }
  uint64_t count() { return util::parse_count(word()).value_or(0); }

  LLVMMetadataRef read_number(unsigned encoding) {
    const uint64_t size = count();
    const std::string_view name = word();
    return LLVMDIBuilderCreateBasicType(builder_, name.data(), name.size(), 8 * size, encoding,
                                        LLVMDIFlagZero);
  }

  LLVMMetadataRef read_elements(bool is_vector) {
    const uint64_t length = count();
    LLVMMetadataRef element = read();
    if (element == nullptr) return nullptr;
    LLVMMetadataRef range =
        LLVMDIBuilderGetOrCreateSubrange(builder_, 0, static_cast<int64_t>(length));
    const uint64_t places = is_vector && length == 3 ? 4 : length;
    return LLVMDIBuilderCreateArrayType(builder_, places * LLVMDITypeGetSizeInBits(element), 0,
                                        element, &range, 1);
  }

  LLVMMetadataRef read_structure() {
    const uint64_t size = count();
    const std::string_view name = word();
    std::vector<LLVMMetadataRef> members;
    while (!rest_.empty() && rest_.front() != StructureEnd) {
      const uint64_t offset = count();
      const std::string_view member = word();
      if (LLVMMetadataRef type = read())
        members.push_back(LLVMDIBuilderCreateMemberType(
            builder_, nullptr, member.data(), member.size(), nullptr, 0,
            LLVMDITypeGetSizeInBits(type), 0, 8 * offset, LLVMDIFlagZero, type));
    }
    if (!rest_.empty()) rest_.remove_prefix(1);
    return LLVMDIBuilderCreateStructType(builder_, nullptr, name.data(), name.size(), nullptr, 0,
                                         8 * size, 0, LLVMDIFlagZero, nullptr, members.data(),
                                         members.size(), 0, nullptr, "", 0);
  }

  LLVMDIBuilderRef builder_;
  std::string_view rest_;
};

}  // namespace

LLVMMetadataRef read_debug_type(LLVMDIBuilderRef builder, std::string_view text) {
  constexpr size_t longest = 1024;  // Bounds the recursion.
  return text.size() <= longest ? TypeReader(builder, text).read() : nullptr;
}

}  // namespace indium::nir
