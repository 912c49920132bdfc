#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/analysis/evaluate.hpp"
#include "nir-lite/ir/builder.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

// An alloca's uses, when all but one only read it.
struct ReadOnlyUses {
  Value* copy = nullptr;
  std::vector<Value*> pointers;  // The alloca, and all that is derived from it.
};

std::optional<ReadOnlyUses> read_only_uses(Value* alloca) {
  ReadOnlyUses found{.pointers = {alloca}};
  for (size_t next = 0; next < found.pointers.size(); ++next) {
    for (const auto [user, index] : found.pointers[next]->uses()) {
      if (user->attributes.is_volatile) return std::nullopt;
      if (user->is(Op::Load) || (user->is(Op::CopyMemory) && index == 1)) continue;
      if (user->is(Op::PtrAdd))
        found.pointers.push_back(user);
      else if (user->is(Op::CopyMemory) && next == 0 && found.copy == nullptr)
        found.copy = user;
      else
        return std::nullopt;
    }
  }
  return found.copy != nullptr ? std::optional(std::move(found)) : std::nullopt;
}

bool is_constant(const Value* base) {
  return base->is(Op::LaunchBlock) ||
         (base->is(Op::GlobalAddress) && base->type.space == Space::Constant);
}

// A read that the copy does not precede was of undefined bytes, so the original serves it too.
bool replace_by_original(Value* alloca) {
  const std::optional<ReadOnlyUses> uses = read_only_uses(alloca);
  if (!uses || uses->copy->operand(2)->constant_bits() != alloca->attributes.size ||
      uses->copy->attributes.align < alloca->attributes.align)
    return false;
  const OffsetPointer source = split_constant_offset(uses->copy->operand(1));
  if (!is_constant(source.base)) return false;
  Builder b(alloca);
  const Type type = source.base->type;
  Value* base = source.base->is(Op::LaunchBlock) ? b.emit(Op::LaunchBlock, type) : source.base;
  uses->copy->erase();
  for (Value* pointer : uses->pointers) pointer->type = type;
  alloca->replace_and_erase(b.ptr_offset(base, source.offset));
  return true;
}

}  // namespace

bool read_constants_in_place(Function& function) {
  bool changed = false;
  // Each round may expose copies of the copies that it removed.
  for (bool again = true; again; changed |= again) {
    again = false;
    for (Value* alloca : allocas_of(function)) again |= replace_by_original(alloca);
  }
  return changed;
}

}  // namespace indium::nir
