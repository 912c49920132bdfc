#include "nir-lite/spirv/types.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

constexpr uint64_t largest_size = uint64_t{1} << 47;

TypeInfo scalar(Type type) { return {.value = type, .size = type.size(), .align = type.size()}; }

// Clang gives opaque objects the room of a pointer.
TypeInfo handle(Type type) { return {.value = type, .size = 8, .align = 8}; }

uint32_t checked_width(uint32_t bits, uint32_t least) {
  if (bits < least || bits > 64 || !std::has_single_bit(bits))
    unsupported("numbers of ", bits, " bits");
  return bits;
}

TypeInfo vector(const TypeInfo& element, uint32_t lanes) {
  if (element.kind != spv::OpTypeBool && element.kind != spv::OpTypeInt &&
      element.kind != spv::OpTypeFloat)
    unsupported("vectors of anything but numbers and booleans");
  if (lanes < 2 || lanes > 16) unsupported("vectors of ", lanes, " components");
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
                .packed = source.decorations(instruction.result).packed};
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

TypeInfo image(const Instruction& instruction) {
  if (instruction[4] != 0) unsupported("multisampled images");
  TypeInfo type = handle(Type::pointer(Space::Image));
  type.image = image_kind(instruction[1], instruction[3] != 0);
  type.is_depth = instruction[2] == 1;
  switch (instruction[7]) {
    case spv::AccessQualifierReadOnly: type.access = abi::Access::ReadOnly; break;
    case spv::AccessQualifierWriteOnly: type.access = abi::Access::WriteOnly; break;
    default: type.access = abi::Access::ReadWrite;
  }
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
    case spv::OpTypeInt: return scalar(Type::integer(checked_width(in[0], 8)));
    case spv::OpTypeFloat:
      if (in.size() > 1) unsupported("floating-point encodings other than IEEE 754");
      return scalar(Type::floating(checked_width(in[0], 16)));
    case spv::OpTypeVector: return vector(source.type(in[0]), in[1]);
    case spv::OpTypeArray: return array(source.type(in[0]), integer_constant(source, in[1]));
    case spv::OpTypeRuntimeArray: return array(source.type(in[0]), 0);
    case spv::OpTypeStruct: return structure(source, in);
    case spv::OpTypePointer: return pointer(in[0], in[1]);
    case spv::OpTypeImage: return image(in);
    case spv::OpTypeSampledImage: return source.type(in[0]);
    case spv::OpTypeSampler: return handle(i32);
    case spv::OpTypeEvent: return handle(i64);
    case spv::OpTypePipe:
    case spv::OpTypeReserveId: unsupported("pipes");
    case spv::OpTypeQueue:
    case spv::OpTypeDeviceEvent: unsupported("device-side enqueue");
    default: unsupported("the type with opcode ", static_cast<unsigned>(in.opcode));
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
    case spv::StorageClassCrossWorkgroup: return Space::Global;
    case spv::StorageClassUniformConstant: return Space::Constant;
    case spv::StorageClassWorkgroup: return Space::Local;
    case spv::StorageClassGeneric: return Space::Generic;
    default: unsupported("storage class ", storage_class);
  }
}

}  // namespace indium::nir::spirv
