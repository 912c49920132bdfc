// Initialised tables and by-value arguments are copied for each work-item, mostly only to be read.
#include <algorithm>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// The one write, if it is a copy over the whole alloca.
Value* only_write(const AllocaUses& uses) {
  Value* write = nullptr;
  for (const auto& [instruction, operand, offset] : uses.accesses) {
    if (instruction->is(Op::Load) || operand != 0) continue;
    if (write != nullptr || !instruction->is(Op::CopyMemory) ||
        split_constant_offset(instruction->operand(0)).base != uses.pointers[0] || offset != 0 ||
        instruction->operand(2)->constant_bits() != uses.pointers[0]->attributes.size)
      return nullptr;
    write = instruction;
  }
  return write;
}

bool forward(Value* alloca) {
  const std::optional<AllocaUses> uses = find_alloca_uses(alloca);
  Value* copy = uses ? only_write(*uses) : nullptr;
  if (copy == nullptr) return false;
  auto [source, offset] = split_constant_offset(copy->operand(1));
  const Type type = Type::pointer(Space::Constant);
  if (source->type != type || !(source->is(Op::GlobalAddress) || source->is(Op::LaunchBlock)))
    return false;

  const uint32_t align = std::max(copy->attributes.align, 1U);
  for (const AllocaUses::Access& access : uses->accesses)
    access.instruction->attributes.align = std::min(access.instruction->attributes.align, align);
  copy->erase();
  for (Value* pointer : uses->pointers) pointer->type = type;
  // Allocas lead the entry block, and splitting it must not strand them.
  Value* position = alloca;
  while (position->is(Op::Alloca)) position = position->next();
  Builder builder(position);
  if (source->is(Op::LaunchBlock)) source = builder.emit(Op::LaunchBlock, type);
  alloca->replace_and_erase(builder.ptr_offset(source, offset));
  return true;
}

}  // namespace

bool forward_constant_copies(Function& function) {
  bool changed = false;
  for (Value* alloca : allocas_of(function)) changed |= forward(alloca);
  return changed;
}

}  // namespace indium::nir
