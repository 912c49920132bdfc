#include "drivers/amdgpu/compiler/pass_list.hpp"

#include "drivers/amdgpu/compiler/instructions.hpp"
#include "nir-lite/gpu/gpu.hpp"

namespace indium::amdgpu {

nir::PassList list_passes(const nir::LowerOptions& options, Generation generation) {
  nir::PassList list = {
      NIR_NAMED_PASS(nir::pass_launch_block, nir::Space::Constant),
      NIR_NAMED_PASS(nir::use_special_functions, special_function),
      NIR_NAMED_PASS(refine_roots_and_quotients),
      nir::reading_driver_fields(NIR_NAMED_PASS(select_instructions, generation)),
      NIR_NAMED_PASS(nir::derive_from_estimates, estimate),
      nir::named_lower_math(estimate, INDIUM_LIBCLC),
  };
  nir::list_shared_passes(list, options);
  nir::list_gpu_passes(list, options);
  return list;
}

}  // namespace indium::amdgpu
