// The command line's --pass.
#pragma once

#include <span>
#include <string>

#include "compiler/backend.hpp"

namespace indium::compiler {

// The passes of the request's driver, each with its contract.
std::string describe_passes(const KernelRequest& request);

// Returns the module's text, after a comment for each pass that changed nothing. If the request
// names a kernel, the functions that it does not reach stay as they are.
std::string run_named_passes(nir::Module& module, std::span<const std::string> names,
                             const KernelRequest& request, const pipe::CodeOptions& options);

}  // namespace indium::compiler
