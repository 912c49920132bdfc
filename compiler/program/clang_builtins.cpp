// Which of Clang's own built-ins __has_builtin announces.
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Regex.h>

#include "compiler/program/clang_dialect.hpp"
#include "compiler/program/clang_versions.hpp"

namespace indium::compiler {
namespace {

// These work for all the operands that Clang allows them. A newer Clang's are denied until someone
// has tried them.
constexpr char working_builtins[] =
    "^(to_(global|local|private)|__builtin_("
    // Mathematics.
    "(a?(sin|cos|tan)h?|atan2|cbrt|ceil|copysign|erfc?|exp(2|10|m1)?|fabs|fdim|floor|fma|fmax|fmin|"
    "fmod|frexp|hypot|i?logb|ldexp|[lt]gamma|log(2|10|1p)?|modf|nearbyint|nextafter|powi?|"
    "remainder|remquo|l{0,2}(rint|round)|roundeven|scalbn|sqrt|trunc|huge_val|inf|nans?|signbit|"
    "canonicalize)(f|l|f16)?|"
    "is(greater|less)(equal)?|islessgreater|isunordered|is(finite|inf|inf_sign|nan|normal)|"
    "fpclassify|flt_rounds|(load|store)_halff?|"
    // Integers.
    "l{0,2}abs|(clz|ctz|ffs|parity|popcount|clrsb)(s|l|ll|g)?|"
    "(bswap|bitreverse|rotateleft|rotateright)(8|16|32|64)|"
    "(add|sub)c(b|s|l|ll)?|[su]?(add|sub|mul)l{0,2}_overflow|"
    // Vectors.
    "shufflevector|convertvector|reduce_(add|mul|and|or|xor|min|max)|"
    "elementwise_(abs|min|max|ceil|floor|roundeven|trunc|add_sat|sub_sat)|"
    // Memory.
    "mem(cpy|set)(_inline)?|mem(pcpy|move|cmp)|bcmp|bzero|strlen|strn?cmp|"
    "nontemporal_(load|store)|is_aligned|align_(up|down)|addressof|launder|"
    // Hints, and questions for the compiler.
    "expect(_with_probability)?|unpredictable|assume(_aligned)?|unreachable|prefetch|annotation|"
    "constant_p|classify_type|(dynamic_)?object_size|is_constant_evaluated))$";

class Questions : public clang::PPCallbacks {
 public:
  void MacroExpands(const clang::Token& token, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    is_asked_ = token.getIdentifierInfo()->getName() == "__has_builtin";
  }

  // Only one that is asked for stops being a built-in. Some others work with simple operands.
  void see(const clang::Token& token) {
    if (!is_asked_ || token.is(clang::tok::l_paren)) return;
    is_asked_ = false;
    if (token.isNot(clang::tok::identifier)) return;
    clang::IdentifierInfo& name = *token.getIdentifierInfo();
    if (name.getBuiltinID() != 0 && !llvm::Regex(working_builtins).match(name.getName()))
      forget_builtin(name);
  }

 private:
  bool is_asked_ = false;
};

}  // namespace

TokenWatcher announce_only_working_builtins(clang::Preprocessor& preprocessor) {
  auto questions = std::make_unique<Questions>();
  TokenWatcher watcher = [&questions = *questions](const clang::Token& token) {
    questions.see(token);
  };
  preprocessor.addPPCallbacks(std::move(questions));
  return watcher;
}

}  // namespace indium::compiler
