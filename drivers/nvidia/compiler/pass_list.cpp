#include "drivers/nvidia/compiler/pass_list.hpp"

#include "drivers/nvidia/compiler/instructions.hpp"
#include "nir-lite/gpu/gpu.hpp"

namespace indium::nvidia {

nir::PassList list_passes(const nir::LowerOptions& options) {
  nir::PassList list = {
      NIR_NAMED_PASS(nir::pass_launch_block, nir::Space::Private),
      NIR_NAMED_PASS(nir::read_through_textures, fetch_texel),
      NIR_NAMED_PASS(nir::use_special_functions, special_function),
      nir::reading_driver_fields(NIR_NAMED_PASS(select_instructions)),
      NIR_NAMED_PASS(use_reductions),
      NIR_NAMED_PASS(nir::derive_from_estimates, estimate),
      nir::named_lower_math(estimate, INDIUM_LIBCLC),
  };
  nir::list_shared_passes(list, options);
  nir::list_gpu_passes(list, options);
  return list;
}

}  // namespace indium::nvidia
