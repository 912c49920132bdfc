#pragma once

#include <vector>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

// The constant variables whose addresses a program might see from more than one launch. Each
// kernel's code may hold a copy of any other.
std::vector<const Global*> constants_with_observed_addresses(const Module& module);

}  // namespace indium::nir
