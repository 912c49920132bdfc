#include "nir-lite/gpu/gpu.hpp"
#include "util/text.hpp"

namespace indium::nir {

void check_sub_group_size(const Compilation& c) {
  if (c.sub_group_size() != c.options.sub_group_size && uses_sub_groups(c))
    throw Error(util::concat("the kernel requires sub-groups of ", c.sub_group_size(),
                             ", but the device's have ", c.options.sub_group_size, " work-items"));
}

void expand_sub_groups(Compilation& c) {
  NIR_PASS(c.passes, lower_sub_group_reductions, c.kernel, c.sub_group_size());
  NIR_PASS(c.passes, split_shuffles, c.kernel);
  NIR_PASS(c.passes, lower_linear_ids, c.functions(), c.sub_group_size());
}

void expand_math(Compilation& c, SpecialFunction special, const std::string& libclc_path) {
  const std::vector<Function*> functions = c.functions();
  NIR_PASS(c.passes, split_math, functions);
  NIR_PASS(c.passes, derive_from_exp2, functions);
  for (Function* function : functions) clean_up(*function, c.passes);
  // From here on there are calls of imports, which the optimiser cannot see through.
  NIR_PASS(c.passes, use_special_functions, functions, special);
  Libclc library(libclc_path, c.kernel.module(), c.passes);
  NIR_PASS(c.passes, lower_math, functions, &library);
}

}  // namespace indium::nir
