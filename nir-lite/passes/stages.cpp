#include "nir-lite/passes/stages.hpp"

#include <algorithm>
#include <unordered_map>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/unknown_objects.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/lower_passes.hpp"
#include "nir-lite/passes/memory_passes.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

constexpr uint64_t most_instructions = 4'000'000;

Function& find_kernel(const Module& module, std::string_view name) {
  for (const auto& function : module.functions)
    if (function->kernel && function->kernel->name == name) return *function;
  throw Error(util::concat("there is no kernel named '", name, "'"));
}

bool involves_sub_group(const Value& value) {
  switch (value.op) {
    case Op::SubGroupId:
    case Op::SubGroupLocalId: return true;
    default: return is_sub_group_operation(value);
  }
}

bool involves_group(const Value& value) {
  switch (value.op) {
    case Op::LocalId:
    case Op::LocalSize:
    case Op::EnqueuedLocalSize:
    case Op::GroupId:
    case Op::GroupCount:
    case Op::LocalLinearId:
    case Op::LocalMemory: return true;
    default: break;
  }
  for (const Value* operand : value.operands())
    if (operand->is(Op::GlobalAddress) && operand->type.space == Space::Local) return true;
  return value.is(Convergent) || involves_sub_group(value);
}

// Resolving a generic pointer can free the variable that it points to, which may hold another.
void promote_and_clean_up(Function& function, PassRunner& passes) {
  NIR_PASS(passes, promote_allocas, function);
  while (NIR_PASS(passes, resolve_generic_pointers, function) &&
         NIR_PASS(passes, promote_allocas, function)) {
  }
  clean_up(function, passes);
}

void inline_upwards(std::span<Function* const> callees_first, PassRunner& passes,
                    void (*tidy)(Function&, PassRunner&)) {
  std::unordered_map<const Function*, uint64_t> sizes;
  const auto inlined_size = [&](const Function& function) {
    uint64_t size = 0;
    for (const Block* block : function.blocks())
      for (const Value* value : *block)
        size += value->is(Op::Call) && !value->callee->no_inline ? sizes[value->callee] : 1;
    return size;
  };
  for (Function* function : callees_first) {
    if (inlined_size(*function) > most_instructions)
      throw Error(util::concat("'", source_name(function->name), "' has more than ",
                               most_instructions, " instructions once its calls are inlined"));
    if (NIR_PASS(passes, inline_calls, *function)) tidy(*function, passes);
    sizes[function] = inlined_size(*function);
  }
}

// What the optimiser lacks the knowledge to do. Returns whether that gave it more to do.
bool sharpen_accesses(Function& function, const Compilation& c) {
  bool changed = NIR_PASS(c.passes, resolve_generic_pointers, function);
  changed |= NIR_PASS(c.passes, relax_volatile_constants, function);
  changed |= NIR_PASS(c.passes, read_constants_in_place, function);
  changed |= NIR_PASS(c.passes, fold_launch_loads, function, c.info, c.options.known_words);
  return changed;
}

void optimize_function(Function& function, const Compilation& c) {
  constexpr unsigned most_rounds = 3;
  sharpen_accesses(function, c);
  for (unsigned round = 0; round < most_rounds; ++round) {
    optimize(function, c.passes, c.options.vectors);
    if (!sharpen_accesses(function, c)) break;
  }
}

// printf and images leave builtins of their own.
void note_expansion(Compilation& c) {
  NIR_PASS(c.passes, lower_builtins, c.functions(), c.options.builtins);
  c.is_optimized = false;
}

}  // namespace

Compilation::Compilation(Module& module, std::string_view kernel_name, const LowerOptions& options,
                         PassRunner& passes)
    : kernel(find_kernel(module, kernel_name)),
      info(*kernel.kernel),
      options(options),
      passes(passes) {}

std::vector<Function*> Compilation::functions() const { return defined_functions(kernel); }

uint32_t Compilation::sub_group_size() const { return info.sub_group_size(options.sub_group_size); }

void read_arguments(Compilation& c) {
  NIR_PASS(c.passes, lower_arguments, c.kernel);
  NIR_PASS(c.passes, narrow_components, c.functions(), false);
}

void promote_variables(Compilation& c) {
  for (Function* function : c.functions()) promote_and_clean_up(*function, c.passes);
}

void inline_functions(Compilation& c, Calls calls) {
  const std::vector<Function*> callees_first = c.functions();
  if (calls == Calls::None) {
    for (Function* function : callees_first) function->no_inline = false;
  } else if (callees_first.size() > 1) {
    NIR_PASS(c.passes, make_reducible, callees_first);
    NIR_PASS(c.passes, plan_inlining, c.kernel, c.passes.optimizing ? usual_inlining : no_inlining);
  }
  // Each function is cleaned up before it is copied into its callers.
  inline_upwards(callees_first, c.passes, promote_and_clean_up);
  NIR_PASS(c.passes, propagate_arguments, c.kernel);
}

void inline_unchanged(Compilation& c) {
  for (Function* function : c.functions()) function->no_inline = false;
  inline_upwards(c.functions(), c.passes, [](Function&, PassRunner&) {});
}

void expand_builtins(Compilation& c) {
  const std::vector<Function*> functions = c.functions();
  NIR_PASS(c.passes, lower_work_group_collectives, c.kernel);
  NIR_PASS(c.passes, lower_queries, functions, c.info, c.options.local_size, c.sub_group_size());
  NIR_PASS(c.passes, lower_builtins, functions, c.options.builtins);
  c.is_optimized = false;
}

void optimize_functions(Compilation& c) {
  if (std::exchange(c.is_optimized, true)) return;
  for (Function* function : c.functions()) optimize_function(*function, c);
  if (NIR_PASS(c.passes, propagate_arguments, c.kernel))
    for (Function* function : c.functions()) clean_up(*function, c.passes);
}

void expand_printf(Compilation& c) {
  if (c.info.uses_printf &&
      NIR_PASS(c.passes, lower_printf, c.functions(), c.info, c.options.builtins))
    note_expansion(c);
}

void expand_images(Compilation& c) {
  if (NIR_PASS(c.passes, lower_images, c.functions())) note_expansion(c);
}

void expand_memory_copies(Compilation& c) {
  if (NIR_PASS(c.passes, lower_memory_copies, c.functions())) c.is_optimized = false;
}

void find_objects(Compilation& c) {
  const bool disjoint = c.options.disjoint_arguments && !subtracts_pointers(c.kernel);
  NIR_PASS(c.passes, mark_objects, c.functions(), c.info, disjoint);
}

// A loaded bound or pointer that leaves a loop may let more follow.
void promote_memory(Compilation& c) {
  constexpr unsigned most_rounds = 3;
  if (!c.passes.optimizing) return;
  for (Function* function : c.functions()) {
    NIR_PASS(c.passes, forward_stores, *function);
    for (unsigned round = 0; round < most_rounds; ++round) {
      NIR_PASS(c.passes, make_reducible, *function);
      NIR_PASS(c.passes, canonicalize_loops, *function);
      const bool changed = NIR_PASS(c.passes, promote_loop_accesses, *function);
      if (changed) NIR_PASS(c.passes, promote_allocas, *function);
      clean_up(*function, c.passes);
      if (!changed) break;
      if (NIR_PASS(c.passes, hoist_invariants, *function)) clean_up(*function, c.passes);
    }
  }
}

void place_variables(Compilation& c) {
  for (Function* function : c.functions()) {
    NIR_PASS(c.passes, align_allocas, *function);
    if (NIR_PASS(c.passes, lower_variables, *function, c.info)) clean_up(*function, c.passes);
  }
}

bool uses_sub_groups(const Compilation& c) {
  return any_instruction(c.functions(), involves_sub_group);
}

bool observes_groups(const Compilation& c) {
  return any_instruction(c.functions(), involves_group);
}

}  // namespace indium::nir
