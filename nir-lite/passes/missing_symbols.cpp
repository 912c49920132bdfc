#include "nir-lite/passes/missing_symbols.hpp"

#include <algorithm>
#include <unordered_map>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {
namespace {

// A function of more instructions takes no further callee in.
constexpr uint32_t largest_function = 200'000;

bool is_missing(const auto& symbol) {
  return symbol.linkage == Linkage::Import || !symbol.refusal.empty();
}

class Pruner {
 public:
  // Callees come first.
  void visit(Function& function) {
    if (needs_missing_.contains(&function)) return;
    const auto needs_missing = [&] {
      return any_instruction(function, [&](const Value& value) { return leads_to_missing(value); });
    };
    if (needs_missing()) {
      // The constant may be an argument.
      for (Value* call : calls_to_inline(function))
        if (function.value_limit() + call->callee->value_limit() < largest_function)
          inline_call(call);
      optimize(function, passes_);
    }
    needs_missing_[&function] = is_missing(function) || needs_missing();
  }

 private:
  bool leads_to_missing(const Value& value) const {
    for (const Value* operand : value.operands())
      if (operand->is(Op::GlobalAddress) && is_missing(*operand->global)) return true;
    return value.is(Op::Call) && needs_missing_.at(value.callee);
  }

  std::vector<Value*> calls_to_inline(const Function& function) const {
    std::vector<Value*> calls;
    for (const Block* block : function.blocks())
      for (Value* value : *block)
        if (value->is(Op::Call) && needs_missing_.at(value->callee) &&
            !value->callee->blocks().empty())
          calls.push_back(value);
    return calls;
  }

  std::unordered_map<const Function*, bool> needs_missing_;
  PassRunner passes_;
};

}  // namespace

void drop_dead_uses_of_missing(Module& module) {
  const auto has_missing = [](const auto& symbols) {
    return std::ranges::any_of(symbols, [](const auto& symbol) { return is_missing(*symbol); });
  };
  if (!has_missing(module.functions) && !has_missing(module.globals)) return;
  CallGraph graph;
  Pruner pruner;
  for (const auto& kernel : module.functions)
    if (kernel->kernel)
      for (Function* function : graph.reach_of(*kernel).functions) pruner.visit(*function);
}

}  // namespace indium::nir
