// OpenCL's built-in functions in terms of simpler operations.
#pragma once

#include "nir-lite/ir/ir.hpp"
#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

struct BuiltinOptions {
  bool fused_multiply_add = true;    // fma is as cheap as mad.
  bool native_half = false;          // Otherwise half arithmetic is done in float, and rounded.
  bool prints_through_host = false;  // As in pipe::Caps.
};

// Expands every builtin but printf, and every convert. Leaves math for float and double.
bool lower_builtins(Function& function, const BuiltinOptions& options);
NIR_CONTRACT(lower_builtins, .keeps = AllButLoopForm & ~NoAllocas, .gives = NoBuiltins);

// The strings that a linked module's printf calls may print, in a fixed order.
std::vector<std::string> collect_printf_strings(const Module& module);

// Turns printf into records, for a buffer or for the host. Strings that are not among the module's
// `printf_strings`, or not known yet, are copied there.
bool lower_printf(Function& function, const abi::KernelInfo& kernel, const BuiltinOptions& options);
NIR_CONTRACT(lower_printf, .keeps = AllButLoopForm & ~NoBuiltins, .gives = NoPrintf);

// Turns image operations into loads and stores on linear memory. An image is the address of its
// abi::ImageDescriptor, in the launch block.
bool lower_images(Function& function);
NIR_CONTRACT(lower_images, .keeps = AllButLoopForm & ~(NoBuiltins | NoAllocas), .gives = NoImages);

// Turns work_group_reduce, work_group_broadcast and work_group_copy into loads, stores and
// barriers. Its local memory is a new variable in the first `collective_local_size` bytes, which
// the layout leaves free.
bool lower_work_group_collectives(Function& kernel);
NIR_CONTRACT(lower_work_group_collectives, .keeps = AllButLoopForm & ~(NoAllocas | NoGroupBarriers),
             .gives = NoGroupCollectives);

constexpr uint64_t collective_local_size = 1032;

}  // namespace indium::nir
