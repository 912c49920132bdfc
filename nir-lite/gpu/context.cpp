// Only a kernel has its launch block and IDs from the hardware, so its callees get them as
// arguments.
#include "nir-lite/analysis/context.hpp"

#include <algorithm>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

bool has_query(const Value* value) {
  return value->is(Query) || std::ranges::any_of(value->operands(), has_query);
}

// A context value that the function cannot make itself, and that is not only part of a larger one.
bool is_wanted(const Value& value) {
  return is_context(value) && has_query(&value) &&
         std::ranges::any_of(value.uses(), [](Use use) { return !is_context(*use.user); });
}

bool add_context_params(Function& callee, std::span<Value* const> calls) {
  std::vector<Value*> wanted;
  for (const Block* block : callee.blocks())
    for (Value* value : *block)
      if (is_wanted(*value)) wanted.push_back(value);

  std::vector<std::pair<const Value*, Value*>> passed;  // With its parameter.
  std::vector<Value*> params;
  for (const Value* value : wanted) {
    auto known = std::ranges::find_if(
        passed, [&](const auto& each) { return is_same_context(*each.first, *value); });
    if (known == passed.end()) {
      known = passed.emplace(known, value, callee.add_param(value->type));
      for (Value* call : calls) {
        Builder b(call);
        call->add_operand(copy_context(b, *value));
      }
    }
    params.push_back(known->second);
  }
  for (size_t index = 0; index < wanted.size(); ++index)
    wanted[index]->replace_and_erase(params[index]);
  return remove_dead_code(callee) || !wanted.empty();
}

}  // namespace

bool pass_context(Function& kernel) {
  std::vector<Function*> callees = defined_functions(kernel);
  CallSites sites = find_call_sites(callees);
  callees.pop_back();
  bool changed = false;
  for (Function* callee : callees) changed |= add_context_params(*callee, sites[callee]);
  return changed;
}

}  // namespace indium::nir
