#pragma once

#include "nir-lite/gang/group.hpp"

namespace indium::llvmpipe {

// Adds an EntryPoint that runs a group function for each group of a GroupRun, and answers from that
// run and the launch block what the function asks about its surroundings. Returns the entry point,
// and then the functions that it needs.
std::vector<nir::Function*> build_entry(const nir::GroupFunction& group, const std::string& name);

}  // namespace indium::llvmpipe
