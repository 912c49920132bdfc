// Passes for devices that run each work-item as a thread of scalar code.
#pragma once

#include "nir-lite/gpu/libclc.hpp"

namespace indium::nir {

// Marks as `relaxed` the float divisions and square roots that the program itself asks for, which
// OpenCL lets be 2.5 and 3 ulps off. Runs before lower_builtins, whose formulas need exact ones.
bool relax_division(Function& function);

// Makes math, and relaxed divisions and square roots, scalar.
bool split_math(Function& function);

// Turns float exp and tanh into exp2, for a device that has it as an instruction.
bool derive_from_exp2(Function& function);

// Turns scalar math into formulas and calls of libclc's routines. Needs fused mad.
bool lower_math(Function& function, Libclc* library);

// Makes launch_block the kernel's one parameter, a private pointer.
bool pass_launch_block_by_value(Function& kernel);

// Makes every atomic relaxed, between the fences that its order needs.
bool fence_atomics(Function& function);

// For a device whose atomic float add flushes subnormals: adds with compare-and-swap where the
// operand is so small that they could matter. Needs relaxed atomics.
bool keep_subnormal_sums(Function& function);

// Turns sub_group_reduce into ballots and shuffles, for sub-groups of `width` lanes.
bool lower_sub_group_reductions(Function& function, unsigned width);

// Makes every sub_group_shuffle one of an i32.
bool split_shuffles(Function& function);

// Derives local_linear_id and sub_group_id from the local IDs.
bool lower_linear_ids(Function& function, unsigned width);

}  // namespace indium::nir
