#pragma once

#include <memory>

#include "compiler/client.hpp"

namespace indium::compiler {

// Has an idle core put a kernel in the cache, if anything has had to be compiled in this process.
// Otherwise the cache probably has it. A request that comes meanwhile waits for that result.
void compile_ahead(std::weak_ptr<const pipe::Program> program, KernelRequest request);

}  // namespace indium::compiler
