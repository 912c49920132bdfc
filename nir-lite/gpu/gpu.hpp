// Passes for devices that run each work-item as a thread of scalar code.
#pragma once

#include "nir-lite/abi/launch_block.hpp"
#include "nir-lite/builtins/expr.hpp"
#include "nir-lite/gpu/estimates.hpp"
#include "nir-lite/gpu/libclc.hpp"
#include "nir-lite/passes/contract.hpp"
#include "nir-lite/passes/stages.hpp"

namespace indium::nir {

// A device's own instructions for a function of one float, where they are accurate enough.
using SpecialFunction = std::optional<builtins::Expr> (*)(const Attributes& how, builtins::Expr x);

// The four channels of a texture, as floats in memory's order. `place` is two integers inside the
// image, or two floats that count texels.
using TextureFetch = builtins::Expr (*)(builtins::Expr texture, builtins::Expr place);

// More stages, for after those of passes/stages.hpp.

// The stages after inline_functions, up to place_variables, in the order that every GPU has them.
// `fetch` is null for a device whose driver makes no textures.
void optimize_for_gpu(Compilation& compilation, bool exact_division, TextureFetch fetch);

// For a kernel that uses sub-groups, and hardware that has them of `width` lanes: makes smaller
// ones of those if the kernel is to have them. Throws Error for a size that cannot be made.
void fit_sub_groups(Compilation& compilation, uint32_t width);

// Leaves ballots and shuffles of i32, and of the IDs only local_id and sub_group_local_id.
void expand_sub_groups(Compilation& compilation, uint32_t width);

// Turns math into the device's special functions, formulas, and calls of libclc's routines.
void expand_math(Compilation& compilation, SpecialFunction special, Estimate estimate,
                 const char* libclc_path);

// Marks as `relaxed` the float divisions and square roots that the program itself asks for, which
// OpenCL lets be 2.5 and 3 ulps off, and finds inverse roots. It runs before lower_builtins, whose
// formulas need exact ones, and before anything that only one variant of the kernel knows.
bool relax_division(Function& function);
NIR_CONTRACT(relax_division, .keeps = Everything);

// Mixes an operand with a zero that no compiler can see.
void hide_operand(Value* user, size_t index, const abi::KernelInfo& kernel);

// Keeps what only a specialised variant knows out of floating-point arithmetic. It runs before
// lower_queries.
bool hide_converted_sizes(Function& function, const abi::KernelInfo& kernel);
NIR_CONTRACT(hide_converted_sizes, .keeps = Everything, .optional = true);

// Keeps later compilers from computing at build time what the device only approximates.
bool hide_approximated_operands(Function& function, const abi::KernelInfo& kernel);
NIR_CONTRACT(hide_approximated_operands, .keeps = Everything, .optional = true);

// Sets `read_only` on loads from the global objects that the kernel never writes. It goes by
// mark_objects.
bool mark_read_only(Function& kernel);
NIR_CONTRACT(mark_read_only, .needs = Expanded, .keeps = Everything, .optional = true,
             .edits_callees = true);

// Makes each read of floats from a plane use a texture, if the image has one for the sampler.
bool read_through_textures(Function& function, TextureFetch fetch);
NIR_CONTRACT(read_through_textures, .keeps = AllButLoopForm);

// Makes math, inverse roots, and relaxed divisions and square roots, scalar.
bool split_math(Function& function);
NIR_CONTRACT(split_math, .keeps = Everything);

// Turns tgamma and lgamma into other functions.
bool derive_gamma(Function& function);
NIR_CONTRACT(derive_gamma, .keeps = AllButLoopForm);

// Turns relaxed exp, exp10, log and log10 of floats into exp2 and log2, and the functions of
// estimated_formula into theirs.
bool derive_from_estimates(Function& function, Estimate estimate);
NIR_CONTRACT(derive_from_estimates, .keeps = AllButLoopForm);

bool use_special_functions(Function& function, SpecialFunction special);
NIR_CONTRACT(use_special_functions, .keeps = AllButLoopForm);

// Turns scalar math into formulas and calls of libclc's routines. Needs fused mad.
bool lower_math(Function& function, Estimate estimate, Libclc* library);
NIR_CONTRACT(lower_math, .needs = NoBuiltins, .keeps = AllButLoopForm & ~NoAllocas);

// Gives each callee the work-item queries and the parts of the launch block that it uses, as
// parameters.
bool pass_context(Function& kernel);
NIR_CONTRACT(pass_context, .keeps = Everything, .edits_callees = true);

// For a device whose threads do not come together again by themselves: tells each sub-group
// operation which lanes reach it.
bool track_members(Function& kernel);
NIR_CONTRACT(track_members, .needs = CanonicalLoops, .keeps = AllButLoopForm);

// Makes launch_block the kernel's one parameter, a private or a constant pointer.
bool pass_launch_block(Function& kernel, Space space);
NIR_CONTRACT(pass_launch_block, .needs = IsKernel | Expanded, .keeps = Everything,
             .edits_callees = true);

// After pass_launch_block, reads one axis of an Extent3 that the driver puts after the block.
Value* load_driver_field(Builder& b, size_t offset, unsigned axis);

// Puts the kernel's constant variables in a block of the driver's, where they may be of any size
// and point to each other, unlike in SPIR-V. `base` reads the block's address.
abi::ProgramGlobals gather_constants(Function& kernel,
                                     const std::function<Value*(Builder&, Type pointer)>& base);

// Makes every atomic relaxed, between the fences that its order needs.
bool fence_atomics(Function& function);
NIR_CONTRACT(fence_atomics, .keeps = Everything);

// For a device whose atomic float add flushes subnormals: adds with compare-and-swap where the
// operand is so small that they could matter. Needs relaxed atomics.
bool keep_subnormal_sums(Function& function);
NIR_CONTRACT(keep_subnormal_sums, .keeps = AllButLoopForm);

// For a device without float atomics: updates with compare-and-swap.
bool swap_float_updates(Function& function, unsigned most_bits);
NIR_CONTRACT(swap_float_updates, .keeps = AllButLoopForm);

// An atomic on a half becomes one on the aligned word around it.
bool widen_atomics(Function& function);
NIR_CONTRACT(widen_atomics, .keeps = AllButLoopForm);

// Turns sub_group_reduce into ballots and shuffles, for sub-groups of `width` lanes.
bool lower_sub_group_reductions(Function& function, unsigned width);
NIR_CONTRACT(lower_sub_group_reductions, .keeps = AllButLoopForm);

// Makes sub-groups of `size` lanes, side by side in the hardware's of `width`. It follows
// lower_sub_group_reductions.
bool divide_sub_groups(Function& function, unsigned size, unsigned width);
NIR_CONTRACT(divide_sub_groups, .keeps = Everything);

// Makes every sub_group_shuffle one of an i32.
bool split_shuffles(Function& function);
NIR_CONTRACT(split_shuffles, .keeps = Everything);

// Derives local_linear_id and sub_group_id from the local IDs.
bool lower_linear_ids(Function& function, unsigned width);
NIR_CONTRACT(lower_linear_ids, .keeps = Everything);

// For a device without flat addresses: turns generic pointers into global ones, whose top byte
// tells if they are really local or private. Accesses branch on it. The kernel has no calls.
bool tag_generic_pointers(Function& kernel);
NIR_CONTRACT(tag_generic_pointers, .needs = Expanded, .keeps = AllButLoopForm);

// For a device whose barriers wait for threads that have ended, where the common, if undefined,
// `if (id >= n) return;` before one would hang. Where that may happen, those that return go on
// attending barriers until all have returned. They count themselves in bytes that are added to the
// start of local memory. The kernel has no calls.
bool attend_barriers_after_returning(Function& kernel);
NIR_CONTRACT(attend_barriers_after_returning, .needs = Expanded, .keeps = AllButLoopForm);

constexpr uint32_t return_counter_size = abi::max_alignment;

}  // namespace indium::nir
