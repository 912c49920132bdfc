#pragma once

namespace llvm {
class Module;
}

namespace indium::compiler {

// Rewrites what SPIRV-LLVM-Translator refuses, loses or turns into invalid SPIR-V.
void repair_for_translator(llvm::Module& module);

}  // namespace indium::compiler
