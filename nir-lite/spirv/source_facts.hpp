// What a module says about its source that does not change what it computes.
#pragma once

#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {

// Gives the alloca its Attributes::variables, if checks or a debugger can use them.
void name_variable(Source& source, Id variable, Value& alloca);

// Body::address, which for checks is wrapped in an in_array for each subscript that led to it.
Value* checked_address(Body& body, Id pointer);

// The structure or array that an OpCopyMemory or OpCopyMemorySized moves, or null.
const TypeInfo* copied_type(Body& body, const Instruction& copy);

// The start and the end of each gap between members.
std::vector<uint64_t> padding_of(const TypeInfo& type);

}  // namespace indium::nir::spirv
