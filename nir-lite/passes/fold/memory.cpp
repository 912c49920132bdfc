// Generic pointers whose space is known, constant data and constant masks.
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/passes/fold/rules.hpp"

namespace indium::nir::rules {
namespace {

// The pointer that a generic one was cast from.
Value* specific_pointer(const Value* value) {
  return value->is(Op::SpaceCast) && value->type.space == Space::Generic ? value->operand(0)
                                                                         : nullptr;
}

Value* use_specific_pointers(Value* access) {
  const size_t pointers = access->is(Op::CopyMemory) ? 2 : 1;
  for (size_t index = 0; index < pointers; ++index)
    if (Value* pointer = specific_pointer(access->operand(index)))
      return with_operand(access, index, pointer);
  return nullptr;
}

// Casts move towards the accesses, which absorb them.
Value* sink_cast(Builder& b, const Value* value) {
  if (value->is(Op::PtrAdd)) {
    Value* base = specific_pointer(value->operand(0));
    if (base == nullptr) return nullptr;
    Value* sum = b.emit(Op::PtrAdd, base->type, {base, value->operand(1)}, value->attributes);
    return b.convert(Op::SpaceCast, sum, value->type);
  }
  Value* x = specific_pointer(value->operand(1));
  Value* y = specific_pointer(value->operand(2));
  if (x == nullptr || y == nullptr || x->type != y->type) return nullptr;
  return b.convert(Op::SpaceCast, b.select(value->operand(0), x, y), value->type);
}

Value* fold_space_test(Builder& b, const Value* test) {
  const Value* pointer = specific_pointer(test->operand(0));
  if (pointer == nullptr || pointer->type.space == Space::Constant) return nullptr;
  return b.constant(test->type, pointer->type.space == test->attributes.space ? 1 : 0);
}

Value* read_constant_data(Builder& b, const Value* load) {
  const auto [base, offset] = split_constant_offset(load->operand(0));
  if (!base->is(Op::GlobalAddress)) return nullptr;
  const Global& global = *base->global;
  const Type type = load->type;
  if (global.space != Space::Constant || global.linkage == Linkage::Import ||
      !global.refusal.empty() || offset > global.size || type.size() > global.size - offset)
    return nullptr;
  for (const Global::Relocation& relocation : global.relocations)
    if (relocation.offset < offset + type.size() && offset < relocation.offset + 8) return nullptr;

  std::vector<uint64_t> lanes(type.lanes);
  const unsigned size = type.element_size();
  for (unsigned byte = 0; byte < type.size() && offset + byte < global.initial.size(); ++byte)
    lanes[byte / size] |= std::to_integer<uint64_t>(global.initial[offset + byte])
                          << byte % size * 8;
  return b.function().constant_lanes(type, std::move(lanes));
}

Value* fold_masked_access(Builder& b, const Value* access) {
  const Value* mask = access->operands().back();
  if (is_zero(mask)) return access->is(Reads) ? b.constant(access->type, 0) : nothing(b);
  if (!is_all_ones(mask) || access->is(Op::Gather) || access->is(Op::Scatter)) return nullptr;
  return b.emit(access->is(Reads) ? Op::Load : Op::Store, access->type,
                access->operands().first(access->operands().size() - 1), access->attributes);
}

Value* fold_access(Builder& b, const Value* access) {
  const bool plain = !access->attributes.is_volatile;
  switch (access->op) {
    case Op::Load: return plain ? read_constant_data(b, access) : nullptr;
    case Op::Store: return plain && access->operand(1)->is(Op::Undef) ? nothing(b) : nullptr;
    case Op::MaskedLoad:
    case Op::MaskedStore:
    case Op::Gather:
    case Op::Scatter: return fold_masked_access(b, access);
    case Op::CopyMemory:
    case Op::FillMemory: return is_zero(access->operand(2)) ? nothing(b) : nullptr;
    default: return nullptr;
  }
}

}  // namespace

Value* fold_memory(Builder& b, Value* value) {
  if (value->is(Op::PtrAdd) || value->is(Op::Select)) return sink_cast(b, value);
  if (value->is(Op::IsSpace)) return fold_space_test(b, value);
  if (!value->is(Accesses)) return nullptr;
  if (Value* changed = use_specific_pointers(value)) return changed;
  return fold_access(b, value);
}

}  // namespace indium::nir::rules
