// SPIR-V's types, laid out as OpenCL C lays them out.
#pragma once

#include "nir-lite/spirv/instruction.hpp"

namespace indium::nir::spirv {

class Source;

struct TypeInfo {
  struct Member {
    const TypeInfo* type;
    uint64_t offset;
  };

  spv::Op kind = spv::OpTypeVoid;
  // What stands for a value of this type. For an aggregate that is a pointer to its bytes, which
  // nothing changes while the value is live; promote_allocas makes SSA values of them.
  Type value;
  uint64_t size = 0;  // With padding: 16 for three floats.
  uint32_t align = 1;

  // Of an integer type that is not 8, 16, 32 or 64 bits wide. Its value is the next such type, or a
  // vector of 64-bit words with the lowest first, and the spare bits are zero.
  uint32_t odd_width = 0;

  Id pointee = 0;                     // An ID, since a pointer may precede its pointee.
  const TypeInfo* element = nullptr;  // Of a vector or an array.
  uint64_t length = 0;                // Of a vector, an array or a structure.
  std::vector<Member> members;
  bool packed = false;
  bool is_union = false;  // By Clang's name for it. Its members then say little.

  abi::ImageKind image = abi::ImageKind::None;
  abi::Access access = abi::Access::None;
  bool is_depth = false;

  bool is_aggregate() const { return kind == spv::OpTypeStruct || kind == spv::OpTypeArray; }
  // Of a vector, an array or a structure.
  Member member(uint64_t index) const;
};

// The type that an OpType instruction declares.
TypeInfo read_type(Source& source, const Instruction& instruction);

Space space_of(uint32_t storage_class);

// Booleans are bytes in memory.
constexpr Type stored_type(Type type) { return type.is_bool() ? type.with_element(i8) : type; }

}  // namespace indium::nir::spirv
