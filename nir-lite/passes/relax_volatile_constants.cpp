#include <algorithm>
#include <utility>

#include "nir-lite/analysis/alloca_uses.hpp"
#include "nir-lite/passes/lower_passes.hpp"

namespace indium::nir {
namespace {

bool is_written_once(const Value* variable) {
  const auto is = [](Op op) {
    return [op](Use use) { return use.user->is(op) && use.index == 0; };
  };
  const std::vector<Use>& uses = variable->uses();
  return std::ranges::count_if(uses, is(Op::Store)) == 1 &&
         std::ranges::count_if(uses, is(Op::Load)) == std::ssize(uses) - 1;
}

}  // namespace

bool relax_volatile_constants(Function& function) {
  bool changed = false;
  for (const Value* variable : allocas_of(function)) {
    if (!is_written_once(variable)) continue;
    for (const Use& use : variable->uses())
      changed |= std::exchange(use.user->attributes.is_volatile, false);
  }
  return changed;
}

}  // namespace indium::nir
