// Gives a lowered kernel the parameters through which it gets all that it needs.
#pragma once

#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::intel {

struct Parameters {
  // For each one, its place in the launch block or in the DispatchFields after that.
  std::vector<uint32_t> sources;
  bool reads_launch_block = false;
  abi::ProgramGlobals constants;
};

// Replaces launch_block, local_memory and the addresses of constant variables, and adds the first
// group of the dispatch to group_id. Arguments come in registers as far as those are to spare.
bool pass_parameters(nir::Function& kernel, Parameters* result);
NIR_CONTRACT(pass_parameters, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::Everything);

}  // namespace indium::intel
