// A context value is the same in every function that a work-item runs: a constant, a work-item
// query, a kernel argument, or an address or conversion made of those.
#pragma once

#include "nir-lite/ir/builder.hpp"

namespace indium::nir {

bool is_context(const Value& value);

// For context values, which may be in different functions.
bool is_same_context(const Value& a, const Value& b);
Value* copy_context(Builder& b, const Value& value);

}  // namespace indium::nir
