#pragma once

#include "nir-lite/ir/ir.hpp"

namespace indium::llvmpipe {

// Adds an EntryPoint that runs a group function for each group of a GroupRun, and answers from that
// run and the launch block what the function asks about its surroundings. Returns the entry point,
// and then the functions that it needs.
std::vector<nir::Function*> build_entry(nir::Function& group, const std::string& name);

}  // namespace indium::llvmpipe
