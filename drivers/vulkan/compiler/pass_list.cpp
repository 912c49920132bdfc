#include "drivers/vulkan/compiler/pass_list.hpp"

#include "drivers/vulkan/compiler/passes.hpp"

namespace indium::vulkan {

nir::PassList list_passes(const Target& target, const nir::LowerOptions& options) {
  const auto code = std::make_shared<KernelCode>(
      KernelCode{.group_size = target.variant.local_size, .lanes = target.sub_group_size});
  nir::PassList list = {
      NIR_NAMED_PASS(expand_floats, target),
      NIR_NAMED_PASS(expand_integers),
      NIR_NAMED_PASS(flatten_groups, code.get()),
      NIR_NAMED_PASS(guard_tiny_divisors),
      NIR_NAMED_PASS(hide_bit_merges),
      NIR_NAMED_PASS(hide_faulty_idioms),
      NIR_NAMED_PASS(hide_foldable_floats),
      NIR_NAMED_PASS(hide_lane_numbers),
      NIR_NAMED_PASS(hide_zero_signs),
      NIR_NAMED_PASS(index_arrays),
      NIR_NAMED_PASS(lower_pointers, target),
      NIR_NAMED_PASS(push_arguments, target, code.get()),
      NIR_NAMED_PASS(spill_arrays, target, code.get()),
      NIR_NAMED_PASS(split_accesses, target),
      NIR_NAMED_PASS(split_mads),
      nir::named_lower_math(estimates_for(target), INDIUM_LIBCLC),
  };
  nir::list_shared_passes(list, options);
  nir::list_gpu_passes(list, options);
  return list;
}

}  // namespace indium::vulkan
