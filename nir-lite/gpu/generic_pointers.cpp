#include <algorithm>

#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

using builtins::Expr;

constexpr Type generic_pointer = Type::pointer(Space::Generic);
constexpr Type global_pointer = Type::pointer(Space::Global);
constexpr int tag_shift = 56;

uint64_t tag_of(Space space) { return space == Space::Local ? 1 : space == Space::Private ? 2 : 0; }

Expr address_of(Builder& b, Value* pointer) {
  return Expr(b, b.convert(Op::PtrToInt, pointer, i64)).as_unsigned();
}

Value* is_in(Builder& b, Value* generic, Space space) {
  return (address_of(b, generic) >> tag_shift == tag_of(space)).value();
}

Value* with_tag(Builder& b, Value* pointer) {
  const Expr address = address_of(b, pointer);
  const Expr tagged = select(address == 0, 0, address | tag_of(pointer->type.space) << tag_shift);
  return b.convert(Op::IntToPtr, tagged.value(), generic_pointer);
}

Value* without_tag(Builder& b, Value* generic, Space space) {
  const Expr address = address_of(b, generic) & ((uint64_t{1} << tag_shift) - 1);
  return b.convert(Op::IntToPtr, address.value(), Type::pointer(space));
}

// A copy of the access for each of `spaces`, and one for global memory.
Value* access_in(Builder& b, const Value& access, std::span<const Space> spaces) {
  const auto through = [&](Value* pointer) {
    Value* copy = b.emit(access.op, access.type, access.operands(), access.attributes);
    copy->set_operand(0, pointer);
    return access.type.is_void() ? nullptr : copy;
  };
  Value* generic = access.operand(0);
  if (spaces.empty()) return through(generic);
  const auto elsewhere = [&] { return access_in(b, access, spaces.subspan(1)); };
  // An atomic on private memory is undefined, and a device may have none.
  if (spaces[0] == Space::Private && !access.is(Op::Load) && !access.is(Op::Store))
    return elsewhere();
  return b.if_else(
      is_in(b, generic, spaces[0]), [&] { return through(without_tag(b, generic, spaces[0])); },
      elsewhere);
}

// Pointers to local and private memory do not outlive a kernel, so its own casts are all there are.
std::vector<Space> tagged_spaces(const Function& kernel) {
  std::vector<Space> spaces;
  for (const Block* block : kernel.blocks()) {
    for (const Value* value : *block) {
      if (!value->is(Op::SpaceCast) || value->type != generic_pointer) continue;
      const Space from = value->operand(0)->type.space;
      if (tag_of(from) != 0 && std::ranges::count(spaces, from) == 0) spaces.push_back(from);
    }
  }
  return spaces;
}

Value* use_tags(Builder& b, const Value& value, std::span<const Space> spaces) {
  if (value.operands().empty() || !value.operand(0)->type.is_pointer()) return nullptr;
  Value* pointer = value.operand(0);
  const bool is_cast = value.is(Op::SpaceCast);
  if (pointer->type != generic_pointer)
    return is_cast && value.type == generic_pointer && tag_of(pointer->type.space) != 0
               ? with_tag(b, pointer)
               : nullptr;
  if (is_cast && tag_of(value.type.space) != 0) return without_tag(b, pointer, value.type.space);
  if (value.is(Op::IsSpace)) return is_in(b, pointer, value.attributes.space);
  if (spaces.empty() || !(value.is(Reads) || value.is(Writes))) return nullptr;
  Value* result = access_in(b, value, spaces);
  return result != nullptr ? result : nothing(b);
}

}  // namespace

bool tag_generic_pointers(Function& kernel) {
  const std::vector<Space> spaces = tagged_spaces(kernel);
  const bool tagged =
      rewrite(kernel, [&](Builder& b, Value* value) { return use_tags(b, *value, spaces); });
  const auto make_global = [&](Builder& b, Value* value) -> Value* {
    bool changed = false;
    for (size_t index = 0; index < value->operands().size(); ++index) {
      const Value* operand = value->operand(index);
      if (operand->type != generic_pointer || operand->block() != nullptr) continue;
      value->set_operand(index, b.constant(global_pointer, operand->constant_bits().value_or(0)));
      changed = true;
    }
    if (value->type != generic_pointer) return changed ? value : nullptr;
    value->type = global_pointer;
    return value;
  };
  return rewrite(kernel, make_global) || tagged;
}

}  // namespace indium::nir
