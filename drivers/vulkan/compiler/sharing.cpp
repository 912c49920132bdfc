#include "drivers/vulkan/compiler/sharing.hpp"

#include <algorithm>

#include "nir-lite/analysis/dominance.hpp"

namespace indium::vulkan {
namespace {

using namespace nir;

enum Touch : uint8_t { Read = 1, Written = 2 };

uint8_t touches(const Value& value) {
  if (!value.is(Accesses) || value.operand(0)->type.space != Space::Global || is_read_only(value))
    return 0;
  return value.is(Writes) ? Read | Written : Read;
}

// For each barrier, what the paths that lead to it do, or those that lead from it.
ValueTable<uint8_t> touched_beside_barriers(const Function& kernel, bool before) {
  std::vector<Block*> order = reverse_postorder(kernel);
  if (!before) std::ranges::reverse(order);
  ValueTable<uint8_t> beside;
  BlockTable<uint8_t> past;
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block* block : order) {
      uint8_t touched = 0;
      for (const Block* other : before ? std::span(block->predecessors()) : block->successors())
        touched |= past[other];
      for (const Value* value = before ? block->first() : block->last(); value != nullptr;
           value = before ? value->next() : value->previous()) {
        touched |= touches(*value);
        if (value->is(Op::Barrier)) beside[value] = touched;
      }
      changed |= past[block] != touched;
      past[block] = touched;
    }
  }
  return beside;
}

}  // namespace

bool is_read_only(const Value& access) {
  const Attributes& how = access.attributes;
  return access.is(Op::Load) && !how.is_volatile &&
         (how.invariant || how.read_only || access.operand(0)->type.space == Space::Constant);
}

std::unordered_set<const Value*> find_global_synchronization(const Function& kernel) {
  const ValueTable<uint8_t> before = touched_beside_barriers(kernel, true);
  const ValueTable<uint8_t> after = touched_beside_barriers(kernel, false);
  std::unordered_set<const Value*> found;
  for (const Block* block : kernel.blocks())
    for (const Value* value : *block)
      if (value->is(Op::Fence) || (before[value] != 0 && after[value] != 0 &&
                                   ((before[value] | after[value]) & Written) != 0))
        found.insert(value);
  return found;
}

}  // namespace indium::vulkan
