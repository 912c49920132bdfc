#include "drivers/llvmpipe/compiler/pass_list.hpp"

#include "drivers/llvmpipe/compiler/cpu_passes.hpp"
#include "drivers/llvmpipe/compiler/sleef.hpp"

namespace indium::llvmpipe {

nir::PassList list_passes(const Target& target, const nir::LowerOptions& options,
                          const nir::GangTarget& gang) {
  nir::PassList list = {
      NIR_NAMED_PASS(branch_around_nans, target.vector_bits),
      NIR_NAMED_PASS(lower_division, target.has("neon")),
      NIR_NAMED_PASS(lower_float_extremes),
      NIR_NAMED_PASS(lower_float_to_integer, target.has("avx512f") || target.has("neon")),
      NIR_NAMED_PASS(lower_group_atomics),
      NIR_NAMED_PASS(lower_long_to_float),
      NIR_NAMED_PASS(lower_math_to_sleef, target),
      NIR_NAMED_PASS(split_round_trips, target.vector_bits),
      NIR_NAMED_PASS(widen_masks, target.vector_bits),
  };
  nir::list_shared_passes(list, options);
  nir::list_gang_passes(list, gang, target.gang_width);
  return list;
}

}  // namespace indium::llvmpipe
