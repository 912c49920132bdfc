#pragma once

#include <unordered_set>

#include "nir-lite/ir/ir.hpp"

namespace indium::vulkan {

// A load from global memory that nothing changes while the kernel runs.
bool is_read_only(const nir::Value& access);

// The fences, and those barriers that may stand between a write to global memory and another access
// to it. The rest order only local memory, which costs a GPU far less.
std::unordered_set<const nir::Value*> find_global_synchronization(const nir::Function& kernel);

}  // namespace indium::vulkan
