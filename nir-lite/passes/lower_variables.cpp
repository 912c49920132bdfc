#include <cstddef>

#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

// Null for a variable that stays with the kernel's code.
Value* address_of(Function& kernel, const Global& global, const LocalLayout& locals,
                  const ProgramLayout& program) {
  const Type type = Type::pointer(global.space);
  Builder b(kernel.entry()->first());
  if (global.space == Space::Local) {
    // Only the collectives add a local variable after the layout is fixed.
    const auto found = locals.offsets.find(&global);
    return b.ptr_offset(b.emit(Op::LocalMemory, type),
                        found != locals.offsets.end() ? found->second : locals.scratch);
  }
  const auto found = program.offsets.find(&global);
  if (found == program.offsets.end()) return nullptr;
  const uint64_t field =
      kernel.kernel->hidden_offset + offsetof(abi::HiddenFields, program_globals);
  return b.ptr_offset(b.load_launch(type, field), found->second);
}

}  // namespace

bool lower_variables(Function& kernel, const LocalLayout& locals, const ProgramLayout& program) {
  bool changed = false;
  for (const Block* block : kernel.blocks()) {
    for (const Value* value : *block) {
      for (Value* operand : value->operands()) {
        if (!operand->is(Op::GlobalAddress)) continue;
        Value* address = address_of(kernel, *operand->global, locals, program);
        if (address == nullptr) continue;
        operand->replace_uses_with(address);
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace indium::nir
