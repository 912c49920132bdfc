#include "nir-lite/passes/pass_list.hpp"

#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/lower_passes.hpp"
#include "nir-lite/passes/memory_passes.hpp"

namespace indium::nir {

uint32_t sub_group_size_for(const PassInput& input, const LowerOptions& options) {
  return input.kernel.sub_group_size(options.sub_group_size);
}

void list_shared_passes(PassList& list, const LowerOptions& options) {
  const PassList passes = {
      NIR_NAMED_PASS(align_allocas),
      NIR_NAMED_PASS(canonicalize_loops),
      NIR_NAMED_PASS(canonicalize_nans),
      NIR_NAMED_PASS(carry_stored_values),
      NIR_NAMED_PASS(fold),
      NIR_NAMED_PASS(fold_launch_loads, input.kernel, options.known_words),
      NIR_NAMED_PASS(forward_stores),
      NIR_NAMED_PASS(gather_variables),
      NIR_NAMED_PASS(narrow_components, false),
      NIR_NAMED_PASS(hoist_invariants),
      NIR_NAMED_PASS(inline_calls),
      NIR_NAMED_PASS(lower_arguments),
      NIR_NAMED_PASS(lower_builtins, options.builtins),
      NIR_NAMED_PASS(lower_images),
      NIR_NAMED_PASS(lower_memory_copies),
      NIR_NAMED_PASS(lower_printf, input.kernel, options.builtins),
      NIR_NAMED_PASS(lower_queries, input.kernel, options.local_size,
                     sub_group_size_for(input, options)),
      NIR_NAMED_PASS(lower_variables, input.kernel),
      NIR_NAMED_PASS(lower_work_group_collectives),
      NIR_NAMED_PASS(make_reducible),
      NIR_NAMED_PASS(mark_objects, input.kernel, options.disjoint_arguments),
      NIR_NAMED_PASS(merge_stores),
      NIR_NAMED_PASS(number_values),
      NIR_NAMED_PASS(plan_inlining, input.passes.optimizing ? usual_inlining : no_inlining),
      NIR_NAMED_PASS(promote_allocas),
      NIR_NAMED_PASS(promote_loop_accesses),
      NIR_NAMED_PASS(propagate_arguments),
      NIR_NAMED_PASS(read_constants_in_place),
      NIR_NAMED_PASS(relax_volatile_constants),
      NIR_NAMED_PASS(remove_dead_code),
      NIR_NAMED_PASS(resolve_generic_pointers),
      NIR_NAMED_PASS(simplify_control_flow),
      NIR_NAMED_PASS(unroll_loops, options.vectors),
  };
  list.insert(list.end(), passes.begin(), passes.end());
}

}  // namespace indium::nir
