#pragma once

namespace indium::compiler {

// Leaves the parent behind, and answers requests until the socket closes or none comes for a while.
[[noreturn]] void serve();

}  // namespace indium::compiler
