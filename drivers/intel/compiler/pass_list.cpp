#include "drivers/intel/compiler/pass_list.hpp"

#include "drivers/intel/compiler/adapt.hpp"
#include "drivers/intel/compiler/parameters.hpp"

namespace indium::intel {
namespace {

bool run_pass_parameters(const nir::PassInput& input) {
  Parameters parameters;
  return NIR_PASS(input.passes, pass_parameters, input.function, &parameters);
}

}  // namespace

nir::PassList list_passes(const nir::LowerOptions& options) {
  nir::PassList list = {
      NIR_NAMED_PASS(adapt_floats),
      NIR_NAMED_PASS(adapt_joins),
      NIR_NAMED_PASS(adapt_integers, nir::sub_group_size_for(input, options)),
      {"pass_parameters", pass_parameters_contract, run_pass_parameters},
  };
  nir::list_shared_passes(list, options);
  nir::list_gpu_passes(list, options);
  return list;
}

}  // namespace indium::intel
