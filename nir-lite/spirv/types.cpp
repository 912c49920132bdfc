#include "nir-lite/spirv/types.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

constexpr uint64_t largest_size = uint64_t{1} << 47;
// The overflow check of a product of a signed and an unsigned 128-bit integer needs 258.
constexpr uint32_t widest_integer = 512;
constexpr uint32_t longest_vector = 256;

TypeInfo scalar(Type type) { return {.value = type, .size = type.size(), .align = type.size()}; }

// Clang gives opaque objects the room of a pointer.
TypeInfo handle(Type type) { return {.value = type, .size = 8, .align = 8}; }

TypeInfo integer(uint32_t bits) {
  if (bits == 0 || bits > widest_integer) unsupported("integers of ", bits, " bits");
  TypeInfo type = scalar(Type::integer(std::clamp(std::bit_ceil(bits), 8U, 64U)));
  type.value.lanes = util::divide_up(bits, 64);
  type.size = type.value.size();
  if (bits != type.value.bits) type.odd_width = bits;
  return type;
}

TypeInfo floating(const Instruction& in) {
  if (in.size() > 1) unsupported("floating-point encodings other than IEEE 754");
  if (in[0] != 16 && in[0] != 32 && in[0] != 64) unsupported("floats of ", in[0], " bits");
  return scalar(Type::floating(in[0]));
}

TypeInfo vector(const TypeInfo& element, uint32_t lanes) {
  if (element.kind != spv::OpTypeBool && element.kind != spv::OpTypeInt &&
      element.kind != spv::OpTypeFloat)
    unsupported("vectors of anything but numbers and booleans");
  if (element.odd_width != 0) unsupported("vectors of ", element.odd_width, "-bit integers");
  if (lanes == 0 || lanes > longest_vector) unsupported("vectors of ", lanes, " components");
  const uint32_t size = element.align * std::bit_ceil(lanes);
  return {.value = element.value.with_lanes(lanes),
          .size = size,
          .align = size,
          .element = &element,
          .length = lanes};
}

TypeInfo array(const TypeInfo& element, uint64_t length) {
  if (element.size != 0 && length > largest_size / element.size) unsupported("so large an array");
  return {.value = Type::pointer(Space::Private),
          .size = element.size * length,
          .align = element.align,
          .element = &element,
          .length = length};
}

TypeInfo structure(Source& source, const Instruction& instruction) {
  TypeInfo type{.value = Type::pointer(Space::Private),
                .length = instruction.size(),
                .packed = source.decorations(instruction.result).packed,
                .is_union = source.decorations(instruction.result).name.starts_with("union.")};
  for (const Id id : instruction.operands) {
    const TypeInfo& member = source.type(id);
    const uint32_t align = type.packed ? 1 : member.align;
    type.members.push_back({&member, util::align_up(type.size, align)});
    type.size = type.members.back().offset + member.size;
    type.align = std::max(type.align, align);
    if (type.size > largest_size) unsupported("so large a structure");
  }
  type.size = util::align_up(type.size, type.align);
  return type;
}

abi::ImageKind image_kind(uint32_t dimension, bool arrayed) {
  switch (dimension) {
    case spv::DimBuffer: return abi::ImageKind::Buffer;
    case spv::Dim1D: return arrayed ? abi::ImageKind::LineArray : abi::ImageKind::Line;
    case spv::Dim2D: return arrayed ? abi::ImageKind::PlaneArray : abi::ImageKind::Plane;
    case spv::Dim3D: return abi::ImageKind::Volume;
    default: unsupported("images of dimensionality ", dimension);
  }
}

abi::Access access_of(uint32_t qualifier) {
  switch (qualifier) {
    case spv::AccessQualifierReadOnly: return abi::Access::ReadOnly;
    case spv::AccessQualifierWriteOnly: return abi::Access::WriteOnly;
    default: return abi::Access::ReadWrite;
  }
}

TypeInfo image(const Instruction& instruction) {
  if (instruction[4] != 0) unsupported("multisampled images");
  TypeInfo type = handle(Type::pointer(Space::Image));
  type.image = image_kind(instruction[1], instruction[3] != 0);
  type.is_depth = instruction[2] == 1;
  type.access = access_of(instruction[7]);
  return type;
}

TypeInfo pipe(const Instruction& instruction) {
  TypeInfo type = handle(Type::pointer(Space::Global));
  type.access = access_of(instruction[0]);
  return type;
}

TypeInfo pointer(uint32_t storage_class, Id pointee) {
  TypeInfo type = scalar(Type::pointer(space_of(storage_class)));
  type.pointee = pointee;
  return type;
}

TypeInfo lay_out(Source& source, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpTypeVoid:
    case spv::OpTypeOpaque:
    case spv::OpTypeFunction: return {};
    case spv::OpTypeBool: return scalar(boolean);
    case spv::OpTypeInt: return integer(in[0]);
    case spv::OpTypeFloat: return floating(in);
    case spv::OpTypeVector: return vector(source.type(in[0]), in[1]);
    case spv::OpTypeArray: return array(source.type(in[0]), integer_constant(source, in[1]));
    case spv::OpTypeRuntimeArray: return array(source.type(in[0]), 0);
    case spv::OpTypeStruct: return structure(source, in);
    case spv::OpTypePointer: return pointer(in[0], in[1]);
    case spv::OpTypeImage: return image(in);
    case spv::OpTypeSampledImage: return source.type(in[0]);
    case spv::OpTypeSampler: return handle(i32);
    case spv::OpTypePipe: return pipe(in);
    case spv::OpTypeReserveId:
    case spv::OpTypeEvent: return handle(i64);
    default:
      if (in.type != 0) malformed("ID ", in.result, " is not a type");
      unsupported(named(Kind::Instruction, in.opcode));
  }
}

}  // namespace

TypeInfo::Member TypeInfo::member(uint64_t index) const {
  if (index >= length) malformed("a composite has no member ", index);
  return element != nullptr ? Member{element, index * element->size} : members[index];
}

TypeInfo read_type(Source& source, const Instruction& instruction) {
  TypeInfo type = lay_out(source, instruction);
  type.kind = instruction.opcode == spv::OpTypeRuntimeArray ? spv::OpTypeArray : instruction.opcode;
  return type;
}

Space space_of(uint32_t storage_class) {
  switch (storage_class) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassInput: return Space::Private;
    case spv::StorageClassDeviceOnlyINTEL:
    case spv::StorageClassHostOnlyINTEL:
    case spv::StorageClassCrossWorkgroup: return Space::Global;
    case spv::StorageClassUniformConstant: return Space::Constant;
    case spv::StorageClassWorkgroup: return Space::Local;
    case spv::StorageClassGeneric: return Space::Generic;
    default: unsupported(named(Kind::StorageClass, storage_class));
  }
}

}  // namespace indium::nir::spirv
