// Large programs hand their kernel's arguments down through every function, often by the dozen.
//
//   func @f(%data: generic*, %n: i32)           func @f(%data: private*)
//     ...                                  =>     %n = load i32 (launch_block + 8) invariant
//   call @f(space_cast %array, %argument)       call @f(%array)
#include <algorithm>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/context.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

using Calls = std::span<Value* const>;

bool use_common_context(Function& callee, size_t index, Calls calls) {
  const Value& first = *calls[0]->operand(index);
  const auto agrees = [&](const Value* call) {
    return is_context(*call->operand(index)) && is_same_context(first, *call->operand(index));
  };
  if (!std::ranges::all_of(calls, agrees)) return false;
  Builder b(callee.entry()->first());
  callee.params()[index]->replace_uses_with(copy_context(b, first));
  return true;
}

bool use_common_space(Function& callee, size_t index, Calls calls) {
  Value* param = callee.params()[index];
  const Type generic = Type::pointer(Space::Generic);
  if (param->type != generic) return false;
  std::optional<Type> specific;
  for (const Value* call : calls) {
    const Value* pointer = call->operand(index);
    if (pointer->constant_bits() == 0U) continue;
    if (!pointer->is(Op::SpaceCast)) return false;
    if (specific.value_or(pointer->operand(0)->type) != pointer->operand(0)->type) return false;
    specific = pointer->operand(0)->type;
  }
  if (specific.value_or(generic) == generic) return false;

  for (Value* call : calls) {
    const Value* pointer = call->operand(index);
    call->set_operand(index, pointer->is(Op::SpaceCast)
                                 ? pointer->operand(0)
                                 : call->block()->function().constant(*specific, 0));
  }
  Value* cast = Builder(callee.entry()->first()).emit(Op::SpaceCast, generic);
  param->replace_uses_with(cast);
  param->type = *specific;
  cast->add_operand(param);
  return true;
}

bool remove_unused_params(Function& callee, Calls calls) {
  const auto of_used_params = [&](std::span<Value* const> all) {
    std::vector<Value*> kept;
    for (size_t index = 0; index < all.size(); ++index)
      if (!callee.params()[index]->uses().empty()) kept.push_back(all[index]);
    return kept;
  };
  std::vector<Value*> params = of_used_params(callee.params());
  if (params.size() == callee.params().size()) return false;
  for (Value* call : calls) call->set_operands(of_used_params(call->operands()));
  callee.set_params(std::move(params));
  return true;
}

}  // namespace

bool propagate_arguments(Function& root) {
  std::vector<Function*> callees = defined_functions(root);
  CallSites sites = find_call_sites(callees);
  callees.pop_back();
  bool changed = false;
  for (auto callee = callees.rbegin(); callee != callees.rend(); ++callee) {
    const Calls calls = sites[*callee];
    bool improved = false;
    for (size_t index = 0; index < (*callee)->params().size(); ++index)
      if (!(*callee)->params()[index]->uses().empty())
        improved |=
            use_common_context(**callee, index, calls) || use_common_space(**callee, index, calls);
    // So that its own calls show their spaces in turn.
    if (improved) resolve_generic_pointers(**callee);
    changed |= improved;
  }
  for (Function* callee : callees) changed |= remove_unused_params(*callee, sites[callee]);
  return changed;
}

}  // namespace indium::nir
