#pragma once

#include "compiler/client.hpp"

namespace llvm {
class Module;
}

namespace indium::compiler {

// A legalised module to SPIR-V. Ruins `module`.
Result<std::vector<uint32_t>> translate(llvm::Module& module);

}  // namespace indium::compiler
