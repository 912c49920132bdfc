// Passes that inline calls, or improve those that stay. All need a call graph without cycles.
#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Sizes are roughly instructions.
struct InliningBudget {
  // A kernel is inlined if that adds at most `allowance + growth * its source's size`, or less if
  // it branches often.
  uint64_t allowance;
  uint64_t growth;
  // In any other, a function this small is inlined, and none grows beyond `largest` if that helps.
  uint64_t trivial;
  uint64_t largest;
};
constexpr InliningBudget usual_inlining{20'000, 1, 24, 3'000};
constexpr InliningBudget no_inlining{};

// Decides which of the functions that the kernel reaches stay calls, and sets their `no_inline`.
// Those that had it keep it, unless they reach a barrier, a collective or a wait.
bool plan_inlining(Function& kernel, const InliningBudget& budget);
NIR_CONTRACT(plan_inlining, .needs = Reducible, .keeps = Everything, .edits_callees = true);

// The callee must have a body.
void inline_call(Value* call);

// Inlines every call of a function that has a body and lacks `no_inline`.
bool inline_calls(Function& function);
NIR_CONTRACT(inline_calls, .keeps = IsKernel | HasItemParams | NotFinal);

// The same, for callees of at most so many blocks.
bool inline_short_calls(Function& function, size_t most_blocks);
NIR_CONTRACT(inline_short_calls, .keeps = IsKernel | HasItemParams | NotFinal);

// Where all calls of a function pass the same constant or the same context value, the function
// makes it for itself. Where all pass generic pointers into one space, the parameter gets that
// space. Parameters that are left unused go.
bool propagate_arguments(Function& root);
NIR_CONTRACT(propagate_arguments, .keeps = AllButLoopForm & ~HasItemParams, .optional = true,
             .edits_callees = true);

}  // namespace indium::nir
