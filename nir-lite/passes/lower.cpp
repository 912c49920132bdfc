#include "nir-lite/passes/lower.hpp"

#include "nir-lite/passes/lower_passes.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "util/text.hpp"

namespace indium::nir {
namespace {

constexpr uint64_t most_instructions = 4'000'000;

Function& find_kernel(const Module& module, std::string_view name) {
  for (const auto& function : module.functions)
    if (function->kernel && function->kernel->name == name) return *function;
  throw Error(util::concat("there is no kernel named '", name, "'"));
}

template <typename Predicate>
uint64_t count_instructions(const Function& function, Predicate matches) {
  uint64_t count = 0;
  for (const Block* block : function.blocks())
    for (const Value* value : *block) count += matches(*value);
  return count;
}

bool involves_sub_group(const Value& value) {
  switch (value.op) {
    case Op::SubGroupId:
    case Op::SubGroupLocalId:
    case Op::SubGroupBallot:
    case Op::SubGroupShuffle:
    case Op::SubGroupReduce: return true;
    default: return value.is(Op::Barrier) && value.attributes.scope == Scope::SubGroup;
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
void promote(Function& function, PassRunner& passes) {
  NIR_PASS(passes, promote_allocas, function);
  while (NIR_PASS(passes, resolve_generic_pointers, function) &&
         NIR_PASS(passes, promote_allocas, function)) {
  }
}

// Each function is cleaned up once, before it is copied into its callers.
void flatten(std::span<Function* const> callees_first, PassRunner& passes) {
  std::unordered_map<const Function*, uint64_t> sizes;
  const auto inlined_size = [&](const Value& value) {
    return value.is(Op::Call) ? sizes[value.callee] : 1;
  };
  for (Function* function : callees_first) {
    if (count_instructions(*function, inlined_size) > most_instructions)
      throw Error(util::concat("'", source_name(function->name), "' has more than ",
                               most_instructions, " instructions once its calls are inlined"));
    NIR_PASS(passes, inline_calls, *function);
    promote(*function, passes);
    clean_up(*function, passes);
    sizes[function] = count_instructions(*function, inlined_size);
  }
}

// What the optimiser lacks the knowledge to do. Returns whether that gave it more to do.
bool sharpen_accesses(Function& kernel, const LowerOptions& options, PassRunner& passes) {
  bool changed = NIR_PASS(passes, resolve_generic_pointers, kernel);
  changed |= NIR_PASS(passes, relax_volatile_constants, kernel);
  changed |= NIR_PASS(passes, read_constants_in_place, kernel);
  changed |= NIR_PASS(passes, fold_launch_loads, kernel, options.known_words);
  return changed;
}

void optimize_kernel(Function& kernel, const LowerOptions& options, PassRunner& passes) {
  constexpr unsigned most_rounds = 3;
  sharpen_accesses(kernel, options, passes);
  for (unsigned round = 0; round < most_rounds; ++round) {
    optimize(kernel, passes, options.vectors);
    if (!sharpen_accesses(kernel, options, passes)) break;
  }
}

}  // namespace

LoweredKernel lower_kernel(Module& module, std::string_view name, const LowerOptions& options,
                           PassRunner& passes) {
  Function& kernel = find_kernel(module, name);
  abi::KernelInfo& info = *kernel.kernel;
  // These must see the module as describe() did.
  const Reach reach = CallGraph().reach_of(kernel);
  const LocalLayout locals = lay_out_kernel(info, reach);
  const ProgramLayout program = lay_out_program_variables(module);
  const std::vector<std::string> strings =
      info.uses_printf ? collect_printf_strings(module) : std::vector<std::string>();

  NIR_PASS(passes, lower_arguments, kernel);
  flatten(reach.functions, passes);
  const bool ignores_groups = count_instructions(kernel, involves_group) == 0;
  const uint32_t sub_group_size =
      info.required_sub_group_size != 0 ? info.required_sub_group_size : options.sub_group_size;

  NIR_PASS(passes, lower_work_group_collectives, kernel);
  NIR_PASS(passes, lower_queries, kernel, options.local_size, sub_group_size);
  NIR_PASS(passes, lower_builtins, kernel, options.builtins);
  optimize_kernel(kernel, options, passes);

  // These need to see where their pointers come from, and may leave builtins of their own.
  bool expanded = info.uses_printf && NIR_PASS(passes, lower_printf, kernel, strings);
  expanded |= NIR_PASS(passes, lower_images, kernel);
  if (expanded) NIR_PASS(passes, lower_builtins, kernel, options.builtins);
  expanded |= NIR_PASS(passes, lower_memory_copies, kernel);
  if (expanded) optimize_kernel(kernel, options, passes);
  // Last, because distinct variables are known not to overlap.
  if (NIR_PASS(passes, lower_variables, kernel, locals, program)) clean_up(kernel, passes);

  return {.function = &kernel,
          .sub_group_size = sub_group_size,
          .uses_sub_groups = count_instructions(kernel, involves_sub_group) != 0,
          .ignores_groups = ignores_groups};
}

}  // namespace indium::nir
