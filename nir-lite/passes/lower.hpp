// From a linked module to one self-contained kernel.
#pragma once

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/passes/runner.hpp"

namespace indium::nir {

struct LowerOptions {
  BuiltinOptions builtins;
  std::span<const abi::KnownWord> known_words;
  abi::Extent3 local_size{};    // Of every group; zeros when unknown.
  uint32_t sub_group_size = 1;  // Unless the kernel requires another.
  Vectors vectors = Vectors::Whole;
};

// The pipeline that all drivers share. The kernel that it returns is optimised and has
// - no parameters: arguments are invariant loads from launch_block;
// - no calls, builtins, converts, image operations, work-group collectives or memory copies;
// - no global address but those of constant variables;
// - no work-item query but local_id, local_size, group_id, local_linear_id, sub_group_id and
//   sub_group_local_id: the rest come from the launch block or are constants.
struct LoweredKernel {
  Function* function;
  uint32_t sub_group_size;
  bool uses_sub_groups;
  // It asked for no local or group ID or size, and has no local memory, barrier or collective.
  bool ignores_groups;
};
LoweredKernel lower_kernel(Module& module, std::string_view kernel, const LowerOptions& options,
                           PassRunner& passes);

}  // namespace indium::nir
