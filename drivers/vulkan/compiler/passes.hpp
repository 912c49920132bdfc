// The passes that turn a kernel without calls into what write_spirv takes, in their order.
#pragma once

#include "drivers/vulkan/abi.hpp"
#include "nir-lite/gpu/gpu.hpp"

namespace indium::vulkan {

// Vulkan's own inexact instructions are calls of imports, whose names start with one of these.
enum class Native : uint8_t { Inverse, InverseRoot, Exp2, Log2, Sin, Cos };
constexpr std::string_view native_names[] = {"inverse.", "inverse_root.", "exp2.",
                                             "log2.",    "sin.",          "cos."};

// For expand_math.
nir::SpecialFunction special_functions_for(const Target& target);
nir::Estimate estimates_for(const Target& target);

// Where fma is not an instruction, splits the program's own mads, so that only those of the
// formulas that come later have to be fused by other means.
bool split_mads(nir::Function& kernel);
NIR_CONTRACT(split_mads, .keeps = nir::Everything);

// For a device that may flush the subnormals that fmod and remainder of floats would pass through.
bool guard_tiny_divisors(nir::Function& kernel);
NIR_CONTRACT(guard_tiny_divisors, .keeps = nir::AllButLoopForm & ~nir::NoAllocas);

// Makes divisions, roots, fma and conversions as exact as nir-lite defines them. Afterwards fdiv
// and sqrt stand for Vulkan's instructions, and there are halves only if the target has them.
bool expand_floats(nir::Function& kernel, const Target& target);
NIR_CONTRACT(expand_floats, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::AllButLoopForm);

// Keeps the device's compiler from dropping a zero operand or a rounding.
bool hide_foldable_floats(nir::Function& kernel);
NIR_CONTRACT(hide_foldable_floats, .needs = nir::IsKernel, .keeps = nir::Everything);

// Replaces the integer operations that Vulkan lacks, at some widths or at all.
bool expand_integers(nir::Function& kernel);
NIR_CONTRACT(expand_integers, .keeps = nir::Everything);

// Works around the faults of NVIDIA's compiler.
bool hide_faulty_idioms(nir::Function& kernel);
NIR_CONTRACT(hide_faulty_idioms, .needs = nir::IsKernel, .keeps = nir::Everything);

// Mesa's patterns take -0 for 0 in a choice between constants, and make a sign function, which
// differs for a NaN, of comparisons with 0.
bool hide_zero_signs(nir::Function& kernel);
NIR_CONTRACT(hide_zero_signs, .needs = nir::IsKernel, .keeps = nir::Everything);

// RADV 25.0 makes a constant mask of a test of the lane's number, and then subtracts that wrongly.
bool hide_lane_numbers(nir::Function& kernel);
NIR_CONTRACT(hide_lane_numbers, .needs = nir::IsKernel, .keeps = nir::Everything);

// With AVX-512, lavapipe's LLVM miscompiles a choice between a value and a merge of its bits with
// another's. Any branch may become such a choice.
bool hide_bit_merges(nir::Function& kernel);
NIR_CONTRACT(hide_bit_merges, .needs = nir::IsKernel, .keeps = nir::Everything);

// Derives the local IDs from the place in a group that is one row. Afterwards local_linear_id,
// sub_group_id, group_id and group_count are the dispatch's own, and enqueued_local_size is the
// pipeline's. It goes by `uses_sub_groups` and `group_size` of the code, and sets `skips_surplus`.
bool flatten_groups(nir::Function& kernel, KernelCode* code);
NIR_CONTRACT(flatten_groups, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::AllButLoopForm);

// Makes the words that the kernel reads from its launch block its parameters, as far as push
// constants have room, and gathers its constant variables.
bool push_arguments(nir::Function& kernel, const Target& target, KernelCode* code);
NIR_CONTRACT(push_arguments, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::Everything);

// Adds the parameters for one of the DispatchFields, for which push_arguments has left room.
nir::Value* push_address(nir::Builder& b, size_t field, KernelCode& code);

// Turns pointers into integers. An access gets a pointer of its own: a converted integer if it is
// global, and else an offset from local_memory or from one of the remaining allocas.
bool lower_pointers(nir::Function& kernel, const Target& target);
NIR_CONTRACT(lower_pointers, .needs = nir::Expanded, .keeps = nir::Everything & ~nir::NoAllocas);

// Leaves accesses of integers, aligned as Vulkan demands. Private memory has only words, and so has
// local memory without `typed_local`.
bool split_accesses(nir::Function& kernel, const Target& target);
NIR_CONTRACT(split_accesses, .needs = nir::Expanded, .keeps = nir::Everything);

// Moves the largest private arrays to global memory, until the rest are within the target's limit.
// The words of a group's work-items are interleaved there. Sets `private_size` and `scratch_size`.
bool spill_arrays(nir::Function& kernel, const Target& target, KernelCode* code);
NIR_CONTRACT(spill_arrays, .needs = nir::IsKernel | nir::Expanded, .keeps = nir::Everything);

// Puts each access's address right before it, in one of two forms: int_to_ptr of an i64, or
// `array + sext(index) * size` with an i32 index of elements of the access's size.
bool index_arrays(nir::Function& kernel);
NIR_CONTRACT(index_arrays, .needs = nir::Expanded, .keeps = nir::Everything);

}  // namespace indium::vulkan
