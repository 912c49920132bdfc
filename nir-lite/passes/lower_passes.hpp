// The steps of lower_kernel. Each returns whether it changed the function.
#pragma once

#include "nir-lite/passes/layout.hpp"
#include "nir-lite/passes/lower.hpp"

namespace indium::nir {

// Replaces a laid-out kernel's parameters by reads of the launch block.
bool lower_arguments(Function& kernel);

// Replaces an alloca that only ever holds a copy of a constant variable, or of part of the launch
// block, by the original.
bool read_constants_in_place(Function& function);

// Programs declare a private variable `const volatile` to steer a GPU's register allocator. Nothing
// can change one, so its accesses become plain.
bool relax_volatile_constants(Function& function);

// Makes loads at fixed places in the launch block invariant, or constants where they are known.
bool fold_launch_loads(Function& kernel, std::span<const abi::KnownWord> known_words);

// Gives generic pointers of known origin their own address space, and answers is_space for them.
bool resolve_generic_pointers(Function& function);

// Leaves the work-item queries that only a driver can answer.
bool lower_queries(Function& kernel, const abi::Extent3& local_size, uint32_t sub_group_size);

// Turns the addresses of local variables into offsets from local_memory, and those of variables in
// the program's block into offsets from its address.
bool lower_variables(Function& kernel, const LocalLayout& locals, const ProgramLayout& program);

}  // namespace indium::nir
