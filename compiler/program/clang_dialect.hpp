// Where Indium's language differs from what Clang would take by itself.
#pragma once

#include <functional>
#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
class DiagnosticsEngine;
class Preprocessor;
class Token;
}  // namespace clang

namespace indium::compiler {

constexpr int deepest_brackets = 4096;

// It must see every token that the preprocessor reads, also inside directives and macros.
using TokenWatcher = std::function<void(const clang::Token&)>;

// Ends the process, with a reason, when macros expand or nest beyond the limits.
TokenWatcher limit_macros(clang::Preprocessor& preprocessor);

// Makes __has_builtin deny those of Clang's built-ins that a kernel cannot use.
TokenWatcher announce_only_working_builtins(clang::Preprocessor& preprocessor);

// Clang looks in its tables of OpenCL's functions only for a name that the program has not
// declared. With this, the program's overloads join the built-in ones instead of hiding them.
TokenWatcher keep_builtin_overloads(clang::CompilerInstance& clang);

// Programs may enable each extension that the prelude begins, even one that Clang knows to need no
// pragma.
void accept_extension_pragmas(clang::CompilerInstance& clang);

// A struct that a kernel takes may hold pointers, which shared virtual memory gives a meaning.
void allow_pointers_in_arguments(clang::DiagnosticsEngine& diagnostics);

// A kernel that is declared `inline` exists although nothing calls it, and what Clang would fail to
// generate is an error.
std::unique_ptr<clang::ASTConsumer> with_declaration_rules(
    std::unique_ptr<clang::ASTConsumer> code_generator);

}  // namespace indium::compiler
