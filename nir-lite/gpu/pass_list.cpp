#include "nir-lite/passes/pass_list.hpp"

#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/gpu/libclc.hpp"
#include "nir-lite/gpu/runtime_unrolling.hpp"
#include "nir-lite/gpu/structurize.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace {

bool run_structurize(const PassInput& input) {
  Structure structure;
  return NIR_PASS(input.passes, structurize, input.function, &structure);
}

}  // namespace

void list_gpu_passes(PassList& list, const LowerOptions& options) {
  const PassList passes = {
      NIR_NAMED_PASS(attend_barriers_after_returning),
      NIR_NAMED_PASS(convert_nan_to_zero),
      NIR_NAMED_PASS(derive_gamma),
      NIR_NAMED_PASS(divide_sub_groups, sub_group_size_for(input, options), options.sub_group_size),
      NIR_NAMED_PASS(fence_atomics),
      NIR_NAMED_PASS(hide_approximated_operands, input.kernel),
      NIR_NAMED_PASS(hide_converted_sizes, input.kernel),
      NIR_NAMED_PASS(keep_subnormal_sums),
      NIR_NAMED_PASS(lower_linear_ids, sub_group_size_for(input, options)),
      NIR_NAMED_PASS(lower_sub_group_reductions, sub_group_size_for(input, options)),
      NIR_NAMED_PASS(mark_read_only),
      NIR_NAMED_PASS(pass_context),
      NIR_NAMED_PASS(relax_division),
      NIR_NAMED_PASS(anchor_addresses),
      NIR_NAMED_PASS(split_math),
      NIR_NAMED_PASS(split_shuffles),
      {"structurize", structurize_contract, run_structurize},
      NIR_NAMED_PASS(swap_float_updates, f64.bits),
      NIR_NAMED_PASS(widen_atomics),
      NIR_NAMED_PASS(tag_generic_pointers),
      NIR_NAMED_PASS(track_members),
      NIR_NAMED_PASS(unroll_at_run_time),
  };
  list.insert(list.end(), passes.begin(), passes.end());
}

NamedPass named_lower_math(Estimate estimate, const char* libclc_path) {
  return {"lower_math", lower_math_contract, [=](const PassInput& input) {
            Libclc library(libclc_path, estimate, input.function.module(), input.passes);
            return NIR_PASS(input.passes, lower_math, input.function, estimate, &library);
          }};
}

NamedPass reading_driver_fields(NamedPass pass) {
  pass.run = [run = pass.run](const PassInput& input) {
    const Function& function = input.function;
    const bool has_block = function.kernel && function.params().size() == 1;
    if (!has_block && any_instruction(function, [](const Value& value) {
          return value.is(Op::GroupId) || value.is(Op::LocalSize);
        }))
      throw Error("@" + function.name +
                  " asks about its group, so pass_context and pass_launch_block must run first");
    return run(input);
  };
  return pass;
}

}  // namespace indium::nir
