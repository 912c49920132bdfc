// Where arguments and variables go. The host learns it from describe(), and lower_kernel() works it
// out again, so it depends on nothing but the linked module.
#pragma once

#include "nir-lite/analysis/call_graph.hpp"

namespace indium::nir {

using Offsets = std::unordered_map<const Global*, uint64_t>;

struct ProgramLayout {
  // Global variables, and the constant ones that pointers in initialisers tie to them.
  Offsets offsets;
  abi::ProgramGlobals block;
};
ProgramLayout lay_out_program_variables(const Module& module);
// A block of any variables, which must include all that their initialisers point to.
ProgramLayout lay_out_variables(std::vector<const Global*> order);

struct LocalLayout {
  Offsets offsets;
  uint64_t scratch = 0;  // For the work-group collectives.
};
// Also fills in the offsets and sizes of `kernel`.
LocalLayout lay_out_kernel(abi::KernelInfo& kernel, const Reach& reach);

// No type of an argument's size needs more.
uint32_t argument_alignment(const abi::KernelArg& argument);

}  // namespace indium::nir
