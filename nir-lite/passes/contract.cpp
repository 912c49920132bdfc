#include "nir-lite/passes/contract.hpp"

#include <spirv/unified1/OpenCL.std.h>
#include <algorithm>

#include "nir-lite/analysis/loops.hpp"
#include "nir-lite/gang/work_item.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool is_reducible(const Function& function, const Dominance& dominance) {
  BlockTable<bool> seen;
  for (const Block* block : reverse_postorder(function)) {
    seen[block] = true;
    for (const Block* successor : block->successors())
      if (seen[successor] && !dominance.dominates(successor, block)) return false;
  }
  return true;
}

bool is_canonical(const Loop& loop, const Loops& loops) {
  const auto only_jumps = [](const Block* block) {
    return block != nullptr && block->terminator()->is(Op::Jump);
  };
  const auto is_inside = [&](const Block* block) { return loops.contains(&loop, block); };
  return only_jumps(loop.preheader) && only_jumps(loop.latch) && !loop.exits.empty() &&
         std::ranges::all_of(loop.exits, [&](const Block* exit) {
           return std::ranges::all_of(exit->predecessors(), is_inside);
         });
}

bool has_canonical_loops(const Function& function, const Dominance& dominance) {
  if (dominance.preorder().size() != function.blocks().size()) return false;
  const Loops loops(function, dominance);
  size_t returns = 0;
  for (const Block* block : function.blocks()) {
    returns += block->terminator()->is(Op::Return) ? 1 : 0;
    const Loop* loop = loops.loop_of(block);
    if (loop == nullptr) continue;
    if (loop->header == block && !is_canonical(*loop, loops)) return false;
    for (const Value* value : *block)
      for (const Use& use : value->uses())
        if (!loops.contains(loop, block_of(use))) return false;
  }
  return returns == 1;
}

// The properties that a function with this instruction lacks.
unsigned ruled_out_by(const Value& value) {
  switch (value.op) {
    case Op::Alloca: return NoAllocas;
    case Op::Convert: return NoBuiltins;
    case Op::Builtin: return value.attributes.builtin == OpenCLLIB::Printf ? NoPrintf : NoBuiltins;
    case Op::CopyMemory:
    case Op::FillMemory: return NoMemoryCopies;
    case Op::WorkGroupReduce:
    case Op::WorkGroupBroadcast:
    case Op::WorkGroupCopy: return NoGroupCollectives;
    case Op::Barrier: return is_group_barrier(value) ? +NoGroupBarriers : 0;
    default: return value.is(OnImage) ? +NoImages : 0;
  }
}

}  // namespace

unsigned holding(const Function& function, unsigned properties) {
  if (function.is_final) properties &= ~NotFinal;
  if (!function.kernel) properties &= ~IsKernel;
  if (!has_item_params(function)) properties &= ~HasItemParams;
  if ((properties & (Expanded | NoAllocas | NoGroupBarriers)) != 0)
    for (const Block* block : function.blocks())
      for (const Value* value : *block) properties &= ~ruled_out_by(*value);
  if ((properties & (Reducible | CanonicalLoops)) == 0) return properties;
  const Dominance dominance(function);
  if (!is_reducible(function, dominance)) properties &= ~(Reducible | CanonicalLoops);
  if ((properties & CanonicalLoops) != 0 && !has_canonical_loops(function, dominance))
    properties &= ~CanonicalLoops;
  return properties;
}

std::string describe_properties(unsigned properties) {
  constexpr std::pair<Property, const char*> names[] = {
      {Reducible, "reducible control flow"},
      {CanonicalLoops, "canonical loops"},
      {NoAllocas, "no allocas"},
      {NoBuiltins, "no builtins"},
      {NoPrintf, "no printf"},
      {NoImages, "no image operations"},
      {NoMemoryCopies, "no memory copies"},
      {NoGroupCollectives, "no work-group collectives"},
      {NoGroupBarriers, "no work-group barriers"},
      {IsKernel, "a kernel"},
      {HasItemParams, "the work-item's parameters"},
      {NotFinal, "a function that is not final"},
  };
  std::string text;
  for (const auto& [property, name] : names)
    if ((properties & property) != 0) text += (text.empty() ? "" : ", ") + std::string(name);
  return text;
}

}  // namespace indium::nir
