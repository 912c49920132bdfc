// Limits on macros.
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

#include "compiler/program/clang_dialect.hpp"

namespace indium::compiler {
namespace {

constexpr uint64_t most_macro_tokens = 20'000'000;

// Not even a fatal diagnostic interrupts an expansion.
[[noreturn]] void stop(const llvm::Twine& reason) {
  llvm::errs() << "error: " << reason << '\n';
  std::exit(1);
}

class MacroLimits : public clang::PPCallbacks {
 public:
  void MacroExpands(const clang::Token& token, const clang::MacroDefinition& definition,
                    clang::SourceRange, const clang::MacroArgs* arguments) override {
    if (token.getLocation().isFileID()) outermost_ = token.getIdentifierInfo()->getName();
    // Macros can multiply without ever making a token.
    count(token);
    if (arguments == nullptr || arguments->getNumMacroArguments() == 0) return;
    const bool quotes =
        llvm::any_of(definition.getMacroInfo()->tokens(),
                     [](const clang::Token& each) { return each.is(clang::tok::hash); });
    check_arguments(token, *arguments, quotes);
  }

  // Pasting and quoting can double a token's length, so a long one counts as many.
  void count(const clang::Token& token) {
    if (token.isAnnotation() || token.getLocation().isFileID()) return;
    spend(1 + token.getLength() / 16);
  }

 private:
  void spend(uint64_t tokens) {
    tokens_ += tokens;
    if (tokens_ > most_macro_tokens)
      stop("macros expand to more than " + llvm::Twine(most_macro_tokens) +
           " tokens, at a use of '" + outermost_ + "'");
  }

  // To quote a literal, Clang moves all the rest of it for each backslash.
  void count_escapes(const clang::Token& token) {
    if (!token.isLiteral() || token.getLiteralData() == nullptr) return;
    const llvm::StringRef text(token.getLiteralData(), token.getLength());
    spend(text.count('\\') * text.size() / 4096);
  }

  // Clang limits brackets only once macros are expanded, and before that copies a macro's arguments
  // at each level of their nesting.
  void check_arguments(const clang::Token& macro, const clang::MacroArgs& arguments, bool quotes) {
    // They lie end to end, each closed by an eof.
    const clang::Token* next = arguments.getUnexpArgument(0);
    int depth = 0;
    for (unsigned left = arguments.getNumMacroArguments(); left != 0; ++next) {
      if (next->is(clang::tok::eof)) --left;
      if (quotes) count_escapes(*next);
      if (next->is(clang::tok::r_paren)) --depth;
      if (next->is(clang::tok::l_paren) && ++depth > deepest_brackets)
        stop("brackets nest more than " + llvm::Twine(deepest_brackets) +
             " deep in the arguments of '" + macro.getIdentifierInfo()->getName() + "'");
    }
  }

  llvm::StringRef outermost_;
  uint64_t tokens_ = 0;
};

}  // namespace

TokenWatcher limit_macros(clang::Preprocessor& preprocessor) {
  auto limits = std::make_unique<MacroLimits>();
  TokenWatcher watcher = [&limits = *limits](const clang::Token& token) { limits.count(token); };
  preprocessor.addPPCallbacks(std::move(limits));
  return watcher;
}

}  // namespace indium::compiler
