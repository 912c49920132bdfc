#include <cstddef>

#include "nir-lite/ir/builder.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

Value* round_up(Builder& b, Value* pointer, uint32_t align) {
  if (align <= abi::max_alignment) return pointer;
  Value* shortfall = b.sub(b.constant(i64, 0), b.convert(Op::PtrToInt, pointer, i64));
  return b.ptr_add(pointer, b.binary_with(Op::And, shortfall, align - 1));
}

// Null for a variable that stays with the kernel's code.
Value* address_of(Function& function, const Global& global, const abi::KernelInfo& kernel) {
  if (!global.offset && global.space == Space::Constant) return nullptr;
  if (!global.offset ||
      (global.space == Space::Local && *global.offset + global.size > kernel.local_size))
    throw InternalError("the layout has no place for @" + global.name);
  const Type type = Type::pointer(global.space);
  Builder b(function.entry()->first());
  if (global.space == Space::Local)
    return round_up(b, b.ptr_offset(b.emit(Op::LocalMemory, type), *global.offset), global.align);
  const uint64_t field = kernel.hidden_offset + offsetof(abi::HiddenFields, program_globals);
  return b.ptr_offset(b.load_launch(type, field), *global.offset);
}

}  // namespace

bool lower_variables(Function& function, const abi::KernelInfo& kernel) {
  bool changed = false;
  for (const Block* block : function.blocks()) {
    for (const Value* value : *block) {
      for (Value* operand : value->operands()) {
        if (!operand->is(Op::GlobalAddress)) continue;
        Value* address = address_of(function, *operand->global, kernel);
        if (address == nullptr) continue;
        operand->replace_uses_with(address);
        changed = true;
      }
    }
  }
  return changed;
}

bool align_allocas(Function& function) {
  return rewrite(function, [](Builder& b, Value* alloca) -> Value* {
    const uint32_t align = alloca->attributes.align;
    if (!alloca->is(Op::Alloca) || align <= abi::max_alignment) return nullptr;
    const uint64_t size = alloca->attributes.size + alignment_slack(align);
    return round_up(b, b.alloca_bytes(size, abi::max_alignment), align);
  });
}

}  // namespace indium::nir
