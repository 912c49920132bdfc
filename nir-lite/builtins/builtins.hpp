// OpenCL's built-in functions in terms of simpler operations.
#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

struct BuiltinOptions {
  bool fused_multiply_add = true;  // fma is as cheap as mad.
  bool native_half = false;        // Otherwise half arithmetic is done in float, and rounded.
};

// Expands every builtin but printf, and every convert. Leaves math for float and double.
bool lower_builtins(Function& function, const BuiltinOptions& options);

// The strings that a linked module's printf calls may print, in a fixed order.
std::vector<std::string> collect_printf_strings(const Module& module);

// Turns printf into records in the printf buffer. Needs an inlined, optimised kernel.
bool lower_printf(Function& kernel, const std::vector<std::string>& strings);

// Turns image operations into loads and stores on linear memory. An image must be a space_cast of a
// constant pointer to its abi::ImageDescriptor.
bool lower_images(Function& kernel);

// Turns work_group_reduce, work_group_broadcast and work_group_copy into loads, stores and
// barriers. Its local memory is a new Space::Local global of at most `collective_local_size` bytes.
bool lower_work_group_collectives(Function& kernel);
constexpr uint64_t collective_local_size = 1032;

}  // namespace indium::nir
