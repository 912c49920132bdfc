#pragma once

#include "compiler/protocol.hpp"

namespace indium::compiler {

// OpenCL C to SPIR-V. A reply that is ok holds the encoded words. `name` stands for the source in
// the log.
Reply run_clang(const SourceRequest& request, std::string_view name = "input.cl");

}  // namespace indium::compiler
