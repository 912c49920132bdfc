// Vectors and aggregates as values.
#include <algorithm>

#include "nir-lite/spirv/body.hpp"
#include "nir-lite/spirv/builtin_variables.hpp"
#include "nir-lite/spirv/constants.hpp"

namespace indium::nir::spirv {
namespace {

constexpr uint32_t undefined_lane = 0xffffffff;
constexpr uint32_t most_values = 1 << 22;

// A part of an aggregate value.
struct Part {
  const TypeInfo* type;
  uint64_t offset = 0;
  uint32_t align;

  explicit Part(const TypeInfo& whole) : type(&whole), align(whole.align) {}
  Part member(uint64_t index) const {
    const TypeInfo::Member found = type->member(index);
    Part part(*found.type);
    part.offset = offset + found.offset;
    part.align = std::min(align, found.type->align);
    return part;
  }
  Part descend(std::span<const uint32_t> indices) const {
    Part part = *this;
    for (const uint32_t index : indices) part = part.member(index);
    return part;
  }

  Value* load(Body& body, Value* whole) const {
    return body.load(*type, body.b.ptr_offset(whole, offset), {.align = align});
  }
  void store(Body& body, Value* whole, Value* value) const {
    body.store(*type, body.b.ptr_offset(whole, offset), value, {.align = align});
  }
};

// Of a wide integer, the lowest word is enough.
Value* lane_index(Builder& b, Value* index) { return b.resize(b.extract(index, 0), i32); }

Value* extract_lane(Body& body, Id vector, Value* index) {
  const Instruction& origin = body.source.definition(vector);
  if (origin.opcode == spv::OpLoad)
    if (const std::optional<uint32_t> builtin = body.source.decorations(origin[0]).builtin)
      if (Value* component = read_builtin_axis(body.b, *builtin, index))
        return body.b.resize(component, body.result_type(origin).value);
  Value* value = body.value(vector);
  if (!value->type.is_vector()) return value;
  return body.b.emit(Op::Extract, value->type.element(), {value, lane_index(body.b, index)});
}

Value* insert_lane(Builder& b, Value* vector, Value* element, Value* index) {
  if (!vector->type.is_vector()) return element;
  return b.emit(Op::Insert, vector->type, {vector, element, lane_index(b, index)});
}

Value* extract(Body& body, Id composite, std::span<const uint32_t> indices) {
  for (; !indices.empty(); indices = indices.subspan(1)) {
    const Instruction& constant = body.source.definition(composite);
    if (!is_composite_constant(constant)) break;
    composite = constant[indices[0]];
  }
  if (indices.empty()) return body.value(composite);
  const TypeInfo& type = body.source.type_of(composite);
  if (!type.is_aggregate()) return extract_lane(body, composite, body.b.constant(i32, indices[0]));
  return Part(type).descend(indices).load(body, body.value(composite));
}

Value* insert(Body& body, const Instruction& in) {
  const TypeInfo& type = body.result_type(in);
  Value* object = body.value(in[0]);
  Value* composite = body.value(in[1]);
  if (!type.is_aggregate())
    return insert_lane(body.b, composite, object, body.b.constant(i32, in[2]));
  Value* result = body.load(type, composite);
  Part(type).descend(in.from(2)).store(body, result, object);
  return result;
}

Value* construct(Body& body, const Instruction& in) {
  const TypeInfo& type = body.result_type(in);
  const std::vector<Value*> parts = body.values(in.operands);
  if (!type.is_aggregate()) {
    if (parts.empty()) malformed("vector ", in.result, " has no components");
    return body.b.compose(parts);
  }
  Value* result = body.temporary(type);
  for (size_t index = 0; index < parts.size(); ++index)
    Part(type).member(index).store(body, result, parts[index]);
  return result;
}

Value* widen(Builder& b, Value* vector, unsigned lanes) {
  std::vector<uint64_t> picks(lanes);
  for (unsigned lane = 0; lane < vector->type.lanes; ++lane) picks[lane] = lane;
  return b.swizzle(vector, std::move(picks));
}

Value* shuffle(Body& body, const Instruction& in) {
  Value* first = body.value(in[0]);
  // LLVM's back end can give an operand that is not used another type.
  const bool uses_second = std::ranges::any_of(in.from(2), [&](uint32_t lane) {
    return lane != undefined_lane && lane >= first->type.lanes;
  });
  Value* second = uses_second ? body.value(in[1]) : first;
  const unsigned width = std::max(first->type.lanes, second->type.lanes);
  std::vector<uint64_t> picks;
  for (const uint32_t lane : in.from(2)) {
    if (lane == undefined_lane)  // Its own place keeps a partial copy recognisable as one.
      picks.push_back(picks.size() < first->type.lanes ? picks.size() : 0);
    else
      picks.push_back(lane < first->type.lanes ? lane : uint64_t{lane} - first->type.lanes + width);
  }
  if (picks.empty()) malformed("vector ", in.result, " has no components");
  // nir-lite has no vector of one lane.
  if (width == 1 || picks.size() == 1) {
    Value* both[] = {widen(body.b, first, width), widen(body.b, second, width)};
    if (std::ranges::max(picks) >= 2 * width)
      malformed("vector ", in.result, " picks a missing lane");
    return body.b.swizzle(body.b.compose(both), std::move(picks));
  }
  first = widen(body.b, first, width);
  return body.b.shuffle(first, widen(body.b, second, width), std::move(picks));
}

Value* select(Body& body, const Instruction& in) {
  const std::vector<Value*> operands = {body.value(in[0]), body.value(in[1]), body.value(in[2])};
  const TypeInfo& type = body.result_type(in);
  if (!type.is_aggregate()) return body.b.select(operands[0], operands[1], operands[2]);
  Value* result = body.temporary(type);
  const auto take = [&](Value* chosen) {
    body.store(type, result, chosen);
    return nullptr;
  };
  body.b.if_else(
      operands[0], [&] { return take(operands[1]); }, [&] { return take(operands[2]); });
  return result;
}

// The two types have the same members, but either may be packed.
void copy_members(Body& body, Value* to, const Part& target, Value* from, const Part& origin) {
  const Source::Nesting nesting(body.source);
  if (body.b.function().value_limit() > most_values) unsupported("so large a logical copy");
  if (target.type->size == 0) return;
  if (target.type == origin.type || !target.type->is_aggregate())
    return target.store(body, to, origin.load(body, from));
  for (uint64_t index = 0; index < target.type->length; ++index)
    copy_members(body, to, target.member(index), from, origin.member(index));
}

Value* copy_logical(Body& body, const Instruction& in) {
  const TypeInfo& type = body.result_type(in);
  Value* result = body.temporary(type);
  copy_members(body, result, Part(type), body.value(in[0]), Part(body.source.type_of(in[0])));
  return result;
}

}  // namespace

Value* read_composite(Body& body, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpCompositeExtract: return extract(body, in[0], in.from(1));
    case spv::OpCompositeInsert: return insert(body, in);
    case spv::OpCompositeConstruct: return construct(body, in);
    case spv::OpVectorExtractDynamic: return extract_lane(body, in[0], body.value(in[1]));
    case spv::OpVectorInsertDynamic:
      return insert_lane(body.b, body.value(in[0]), body.value(in[1]), body.value(in[2]));
    case spv::OpVectorShuffle: return shuffle(body, in);
    case spv::OpSelect: return select(body, in);
    case spv::OpCopyLogical: return copy_logical(body, in);
    case spv::OpCopyObject:
    case spv::OpExpectKHR: return body.value(in[0]);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
