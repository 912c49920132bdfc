// The process's compilers, which start when they are first needed.
#pragma once

#include "compiler/protocol.hpp"

namespace indium::compiler {

// Waits for a free compiler, and then for its reply.
Reply ask_compiler(const Request& request, Urgency urgency);

}  // namespace indium::compiler
