// Chooses NEON's instructions where LLVM would choose slower ones, or ones with other results.
#pragma once

namespace llvm {
class Module;
}

namespace indium::llvmpipe {

// For optimised code only, since the optimiser would undo it.
void select_neon_instructions(llvm::Module& module);

}  // namespace indium::llvmpipe
