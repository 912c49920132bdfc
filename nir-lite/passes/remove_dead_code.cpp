#include "nir-lite/passes/optimize.hpp"

namespace indium::nir {

// Marks from the effects backwards, so that dead cycles of phis go too.
bool remove_dead_code(Function& function) {
  std::vector<bool> live(function.value_limit());
  std::vector<const Value*> pending;
  auto keep = [&](const Value* value) {
    if (!live[value->id()]) pending.push_back(value);
    live[value->id()] = true;
  };
  for (const Block* block : function.blocks())
    for (const Value* value : *block)
      if (value->has_effect()) keep(value);
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Value* operand : value->operands()) keep(operand);
  }

  bool changed = false;
  for (const Block* block : function.blocks()) {
    for (Value* value : *block) {
      if (live[value->id()]) continue;
      value->erase();
      changed = true;
    }
  }
  return changed;
}

}  // namespace indium::nir
