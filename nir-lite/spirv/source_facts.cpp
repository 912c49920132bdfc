#include "nir-lite/spirv/source_facts.hpp"

#include "nir-lite/abi/debug_types.hpp"
#include "nir-lite/spirv/constants.hpp"
#include "util/system.hpp"

namespace indium::nir::spirv {
namespace {

// Bounds the walks along pointers, which a malformed module may make circular.
constexpr unsigned longest_chain = 16;

bool is_member_chain(spv::Op opcode) {
  return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain;
}

bool is_element_chain(spv::Op opcode) {
  return opcode == spv::OpPtrAccessChain || opcode == spv::OpInBoundsPtrAccessChain;
}

const TypeInfo& pointee_of(Source& source, Id pointer) {
  return source.pointee(source.type_of(pointer));
}

// An array of one element is C's old way to a flexible member.
Value* with_subscripts(Body& body, const Instruction& chain, Value* pointer) {
  Builder& b = body.b;
  const TypeInfo* type = &pointee_of(body.source, chain[0]);
  for (const Id id : chain.from(is_element_chain(chain.opcode) ? 2 : 1)) {
    if (type->element == nullptr) {
      type = type->member(integer_constant(body.source, id)).type;
      continue;
    }
    Value* index = body.value(id);
    const bool is_inside = index->constant_bits().value_or(UINT64_MAX) < type->length;
    if (!is_inside && type->length > 1 && body.source.type_of(id).odd_width == 0)
      pointer = b.emit(Op::InArray, pointer->type,
                       {pointer, b.resize(index, i64, true), b.constant(i64, type->length)});
    type = type->element;
  }
  return pointer;
}

// Where LLVM's layout would differ from C's, Clang fills the gap with an array of bytes.
bool may_be_filler(const TypeInfo::Member& member) {
  const uint64_t end = member.offset + member.type->size;
  return member.type->kind == spv::OpTypeArray && member.type->element->value == i8 &&
         member.type->size < (end & -end);
}

class Gaps {
 public:
  void add(const TypeInfo& type, uint64_t offset) {
    if (type.kind == spv::OpTypeStruct) {
      // An empty class is a byte that nothing writes.
      if (type.is_union || type.size == 1) return;
      for (const TypeInfo::Member& member : type.members)
        if (!may_be_filler(member)) add(*member.type, offset + member.offset);
    } else if (type.kind == spv::OpTypeArray && !is_dense(*type.element)) {
      for (uint64_t index = 0; index < type.length; ++index)
        add(*type.element, offset + index * type.element->size);
    } else {
      cover(offset, type.is_aggregate() ? type.size : type.value.size());
    }
  }

  void cover(uint64_t offset, uint64_t size) {
    if (offset > end_) list.insert(list.end(), {end_, offset});
    end_ = offset + size;
  }

  std::vector<uint64_t> list;

 private:
  static bool is_dense(const TypeInfo& type) { return type.size == 0 || padding_of(type).empty(); }

  uint64_t end_ = 0;
};

}  // namespace

void name_variable(Source& source, Id variable, Value& alloca) {
  const std::string_view name = source.decorations(variable).name;
  const std::vector<std::string_view> fields = util::split(name, abi::debug_type::field_end);
  const bool has_type = fields.size() > 2;
  if (fields.empty() || (!has_type && !source.options.for_checks)) return;
  SourceVariable described{std::string(fields[0])};
  if (has_type) {
    described.argument = static_cast<uint16_t>(util::parse_count(fields[1]).value_or(0));
    described.type = fields[2];
  }
  source.module.variables.push_back({std::move(described)});
  alloca.attributes.variables = static_cast<uint32_t>(source.module.variables.size());
}

Value* checked_address(Body& body, Id pointer) {
  Value* address = body.address(pointer);
  if (!body.source.options.for_checks) return address;
  for (unsigned step = 0; step < longest_chain; ++step) {
    const Instruction& chain = body.source.definition(pointer);
    const bool moves_on = is_element_chain(chain.opcode);
    if (!moves_on && !is_member_chain(chain.opcode)) break;
    address = with_subscripts(body, chain, address);
    // `(&a[n])[-1]` is right.
    if (moves_on && (chain.size() == 2 || body.value(chain[1])->constant_bits() != 0U)) break;
    pointer = chain[0];
  }
  return address;
}

const TypeInfo* copied_type(Body& body, const Instruction& copy) {
  Source& source = body.source;
  if (!source.options.for_checks) return nullptr;
  for (Id pointer : {copy[0], copy[1]}) {
    for (unsigned step = 0; step < longest_chain; ++step) {
      const Instruction& made = source.definition(pointer);
      if (!source.type_of(pointer).value.is_pointer()) break;
      if (const TypeInfo& type = pointee_of(source, pointer); type.is_aggregate()) return &type;
      if (made.opcode != spv::OpBitcast && made.opcode != spv::OpPtrCastToGeneric) break;
      pointer = made[0];
    }
  }
  return nullptr;
}

std::vector<uint64_t> padding_of(const TypeInfo& type) {
  constexpr uint64_t largest = 1 << 16;
  if (type.size > largest) return {0, type.size};
  Gaps gaps;
  gaps.add(type, 0);
  gaps.cover(type.size, 0);
  return gaps.list;
}

}  // namespace indium::nir::spirv
