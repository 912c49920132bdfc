// This runs on unoptimised code, where every pointer passes through variables and calls. So it does
// not follow pointers far. It asks whether any constant pointer at all gets into memory or becomes
// a number, and if so names every variable whose address is used for more than reading it.
#include "nir-lite/analysis/observed_constants.hpp"

#include <algorithm>
#include <unordered_set>

#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

constexpr Type constant_pointer = Type::pointer(Space::Constant);

// A private variable that is only ever written and read as a constant pointer.
bool is_pointer_variable(const Value& place) {
  return place.is(Op::Alloca) && std::ranges::all_of(place.uses(), [](const Use& use) {
           const Value& user = *use.user;
           if (user.is(Op::Load)) return user.type == constant_pointer;
           return user.is(Op::Store) && use.index == 0;
         });
}

bool reveals_constant_pointer(const Value& value) {
  if (value.is(Op::PtrToInt) || value.is(Op::SpaceCast))
    return value.operand(0)->type == constant_pointer;
  return value.is(Op::Store) && value.operand(1)->type == constant_pointer &&
         !is_pointer_variable(*value.operand(0));
}

bool is_only_read(const Value& pointer) {
  return std::ranges::all_of(pointer.uses(), [](const Use& use) {
    const Value& user = *use.user;
    if (user.is(Op::PtrAdd)) return is_only_read(user);
    return user.is(Op::Load) || user.is(Op::CopyMemory) || user.is(Op::Builtin);
  });
}

}  // namespace

std::vector<const Global*> constants_with_observed_addresses(const Module& module) {
  // An initialiser holds a pointer where a load or a copy can take it as a number.
  std::vector<const Global*> constants;
  for (const auto& global : module.globals)
    for (const Global::Relocation& relocation : global->relocations)
      if (relocation.target->space == Space::Constant) constants.push_back(relocation.target);

  const bool reveals = std::ranges::any_of(module.functions, [](const auto& function) {
    return any_instruction(*function, reveals_constant_pointer);
  });
  if (!reveals) return constants;
  for (const auto& function : module.functions) {
    std::unordered_set<const Value*> seen;
    for (const Block* block : function->blocks())
      for (const Value* value : *block)
        for (const Value* operand : value->operands())
          if (operand->is(Op::GlobalAddress) && operand->type == constant_pointer &&
              operand->global->linkage != Linkage::Import && seen.insert(operand).second &&
              !is_only_read(*operand))
            constants.push_back(operand->global);
  }
  return constants;
}

}  // namespace indium::nir
