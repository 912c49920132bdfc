#include "nir-lite/passes/lower.hpp"

#include "nir-lite/gpu/gpu.hpp"

namespace indium::nir {

Function& lower_for_threads(Module& module, std::string_view name, const ThreadOptions& options,
                            PassRunner& passes) {
  if (!options.exact_division)
    for (const auto& function : module.functions) relax_division(*function);
  const LowerOptions shared{.builtins = {.native_half = true},
                            .known_words = options.known_words,
                            .sub_group_size = options.sub_group_size,
                            .vectors = Vectors::Split};
  Function& kernel = *lower_kernel(module, name, shared, passes).function;
  NIR_PASS(passes, split_math, kernel);
  NIR_PASS(passes, derive_from_exp2, kernel);
  NIR_PASS(passes, lower_sub_group_reductions, kernel, options.sub_group_size);
  NIR_PASS(passes, split_shuffles, kernel);
  NIR_PASS(passes, lower_linear_ids, kernel, options.sub_group_size);
  return kernel;
}

}  // namespace indium::nir
