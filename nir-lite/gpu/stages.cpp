#include "nir-lite/gpu/gpu.hpp"
#include "util/text.hpp"

namespace indium::nir {

void optimize_for_gpu(Compilation& c, bool exact_division, TextureFetch fetch) {
  if (!exact_division) NIR_PASS(c.passes, relax_division, c.functions());
  NIR_PASS(c.passes, hide_converted_sizes, c.functions(), c.info);
  expand_builtins(c);
  find_objects(c);
  optimize_functions(c);
  expand_printf(c);
  if (fetch != nullptr) NIR_PASS(c.passes, read_through_textures, c.functions(), fetch);
  expand_images(c);
  expand_memory_copies(c);
  optimize_functions(c);
  find_objects(c);
  promote_memory(c);
  NIR_PASS(c.passes, mark_read_only, c.kernel);
  NIR_PASS(c.passes, hide_approximated_operands, c.functions(), c.info);
  place_variables(c);
}

void fit_sub_groups(Compilation& c, uint32_t width) {
  const uint32_t size = c.sub_group_size();
  if (size == width || !uses_sub_groups(c)) return;
  if (size > width || size < abi::least_gpu_sub_group)
    throw Error(util::concat("the kernel requires sub-groups of ", size, ", but the device's have ",
                             abi::least_gpu_sub_group, " to ", width, " work-items"));
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, size);
  NIR_PASS(c.passes, divide_sub_groups, c.functions(), size, width);
}

void expand_sub_groups(Compilation& c, uint32_t width) {
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, width);
  NIR_PASS(c.passes, split_shuffles, c.kernel);
  NIR_PASS(c.passes, lower_linear_ids, c.functions(), width);
}

void expand_math(Compilation& c, SpecialFunction special, Estimate estimate,
                 const char* libclc_path) {
  const std::vector<Function*> functions = c.functions();
  NIR_PASS(c.passes, split_math, functions);
  NIR_PASS(c.passes, derive_gamma, functions);
  for (Function* function : functions) clean_up(*function, c.passes);
  // From here on there are calls of imports, which the optimiser cannot see through.
  NIR_PASS(c.passes, derive_from_estimates, functions, estimate);
  NIR_PASS(c.passes, use_special_functions, functions, special);
  Libclc library(libclc_path, estimate, c.kernel.module(), c.passes);
  NIR_PASS(c.passes, lower_math, functions, estimate, &library);
}

}  // namespace indium::nir
