// Where arguments and variables go. describe() decides it when a program is linked. The host goes
// by the result, and so does the code generator, through apply_layout().
#pragma once

#include "nir-lite/analysis/call_graph.hpp"

namespace indium::nir {

using Offsets = std::unordered_map<const Global*, uint64_t>;

struct ProgramLayout {
  Offsets offsets;
  abi::ProgramGlobals block;
};
// Global variables, and the constant ones that cannot be part of each kernel's code: those whose
// address may outlive a kernel, or that want more alignment than a driver's loader gives.
ProgramLayout lay_out_program_variables(const Module& module);
// A block of any variables, which must include all that their initialisers point to.
ProgramLayout lay_out_variables(std::vector<const Global*> order);

// Fills in the offsets, sizes and variables of `kernel`.
void lay_out_kernel(abi::KernelInfo& kernel, const Module& module, const Reach& reach,
                    const ProgramLayout& program);

// Writes what describe() decided for one kernel into a module that was linked from the same SPIR-V.
void apply_layout(Module& module, const abi::KernelInfo& kernel,
                  std::vector<std::string> printf_strings);

// The spare bytes that let a variable start on `align`, in memory that starts on
// abi::max_alignment.
constexpr uint64_t alignment_slack(uint32_t align) {
  return align > abi::max_alignment ? align - abi::max_alignment : 0;
}

// No type of an argument's size needs more.
uint32_t argument_alignment(const abi::KernelArg& argument);

}  // namespace indium::nir
