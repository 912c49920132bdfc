// The passes that the stages are made of. Each returns whether it changed the function.
#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Replaces a laid-out kernel's parameters by reads of the launch block.
bool lower_arguments(Function& kernel);
NIR_CONTRACT(lower_arguments, .needs = IsKernel,
             .keeps = Everything & ~(NoAllocas | NoMemoryCopies));

// Replaces an alloca that only ever holds a copy of a constant variable, or of part of the launch
// block, by the original.
bool read_constants_in_place(Function& function);
NIR_CONTRACT(read_constants_in_place, .keeps = Everything, .optional = true);

// Programs declare a private variable `const volatile` to steer a GPU's register allocator. Nothing
// can change one, so its accesses become plain.
bool relax_volatile_constants(Function& function);
NIR_CONTRACT(relax_volatile_constants, .keeps = Everything, .optional = true);

// Makes loads at fixed places in the launch block invariant, or constants where they are known.
bool fold_launch_loads(Function& function, const abi::KernelInfo& kernel,
                       std::span<const abi::KnownWord> known_words);
NIR_CONTRACT(fold_launch_loads, .keeps = Everything, .optional = true);

// Gives generic pointers of known origin their own address space, and answers is_space for them.
bool resolve_generic_pointers(Function& function);
NIR_CONTRACT(resolve_generic_pointers, .keeps = AllButLoopForm, .optional = true);

// Leaves the work-item queries that only a driver can answer.
bool lower_queries(Function& function, const abi::KernelInfo& kernel,
                   const abi::Extent3& local_size, uint32_t sub_group_size);
NIR_CONTRACT(lower_queries, .keeps = Everything);

// Turns the addresses of local variables into offsets from local_memory, and those of variables in
// the program's block into offsets from its address.
bool lower_variables(Function& function, const abi::KernelInfo& kernel);
NIR_CONTRACT(lower_variables, .keeps = Everything);

// Gives an alloca that wants more than abi::max_alignment spare bytes, and rounds its address up.
bool align_allocas(Function& function);
NIR_CONTRACT(align_allocas, .keeps = Everything);

// Gives every computed NaN the same bits, wherever a program could tell.
bool canonicalize_nans(Function& function);
NIR_CONTRACT(canonicalize_nans, .needs = Expanded, .keeps = Everything);

// For a debugger: moves the variables that have a type into one alloca, adds the work-item's IDs to
// them, and says where that is with `frame`. It runs before inlining.
bool gather_variables(Function& function);
NIR_CONTRACT(gather_variables, .keeps = AllButLoopForm);

// A store to part of a vector in shared memory touches only that part. For checks, so do loads and
// private accesses.
bool narrow_components(Function& function, bool for_checks);
NIR_CONTRACT(narrow_components, .keeps = Everything);

}  // namespace indium::nir
