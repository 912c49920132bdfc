// Finds the loads that give the whole group one value. After a barrier, with no more stores to @a:
//
//   %still = load i32 @a   =>  %still = load i32 @a group_uniform
//   %moving = load i32 @b      %moving = load i32 @b
//   store @b, %still           store @b, %still
#pragma once

#include "nir-lite/passes/contract.hpp"

namespace indium::nir {

// Gangs of one group run at different times, so a load from one address may still give them
// different values. This sets `group_uniform` on the loads for which that cannot happen. It tells
// variables apart best before they are placed.
bool mark_uniform_loads(Function& kernel);
NIR_CONTRACT(mark_uniform_loads, .needs = Expanded, .keeps = Everything, .optional = true);

}  // namespace indium::nir
