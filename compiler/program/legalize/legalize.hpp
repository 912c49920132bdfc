// Turns all that Clang can emit into what SPIRV-LLVM-Translator takes and translates rightly.
#pragma once

#include <cstdint>

namespace llvm {
class Module;
}

namespace indium::compiler {

// Who will ask about variables. For either, the module must have full debug information.
struct VariableUses {
  bool checks = false;
  bool debugger = false;

  bool any() const { return checks || debugger; }
};

// With `whole_program`, functions that no kernel calls are left out: many programs include a large
// library and use little of it. Code that has no translation becomes a call that fails the link if
// a kernel can reach it. Returns whether there was any.
bool legalize(llvm::Module& module, bool whole_program, VariableUses uses);

// Two things that the translator cannot write are in disguise until it is done.

// SPIR-V has no forward references among variables, so an initialiser that leads back to its own
// variable refers to an import instead. LLVM allows no two symbols of one name, so the import's
// has this before it. So has a definition that wraps the built-in of its own name.
constexpr char own_import_prefix[] = "indium.own.";

// An array of length 0 has this length, which Clang allows no other.
constexpr uint64_t empty_array_length = (uint64_t{1} << 62) + 1;

}  // namespace indium::compiler
