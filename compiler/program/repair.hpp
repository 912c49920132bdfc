// Rewrites what SPIRV-LLVM-Translator refuses, loses or turns into invalid SPIR-V.
//
// The translator has LLVM's major version, and 15 and 19 were tried. A repair without a version
// gate is needed on 15, and no version is known to do without it.
#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace indium::compiler {

// For a whole program. Many include a large library and use little of it.
void drop_unused_functions(llvm::Module& module);

void repair_symbols(llvm::Module& module);
// These take a function that has a body, in this order.
void promote_variables(llvm::Function& function);
void repair_builtin_calls(llvm::Function& function);
void repair_code(llvm::Function& function);

// SPIR-V has no forward references among variables, so an initialiser that leads back to its own
// variable refers to an import instead. LLVM allows no two symbols of one name, so the import's
// has this before it until the translator is done.
constexpr char own_import_prefix[] = "indium.own.";

}  // namespace indium::compiler
