#include "compiler/program/clang_driver.hpp"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>

#include "compiler/program/clang_dialect.hpp"
#include "compiler/program/clang_versions.hpp"
#include "compiler/program/legalize/legalize.hpp"
#include "compiler/program/prelude.hpp"
#include "compiler/program/source_files.hpp"
#include "compiler/program/source_text.hpp"
#include "compiler/program/translate.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

using util::concat;

constexpr size_t max_source_size = size_t{256} << 20;

constexpr const char* fixed_arguments[] = {
    "-triple=spir64-unknown-unknown",
    "-xcl",
    // Parsing declarations of all the built-ins would take most of a small program's time.
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    // Raw output translates best, but at -O0 Clang leaves out inline functions' bodies.
    "-O2",
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-disable-lifetime-markers",
    "-relaxed-aliasing",
    "-discard-value-names",
    "-cl-kernel-arg-info",
    // Also with relaxed math, whose "fast" contraction leaves no trace in SPIR-V.
    "-ffp-contract=on",
    // A program has no end at which destructors could run, and no locks for static variables.
    no_static_destructors,
    "-fno-threadsafe-statics",
    "-ferror-limit",
    "100",
    "-Wno-unknown-warning-option",
};

// Older compilers only warned of these.
constexpr const char* tolerated_errors[] = {
    "implicit-int",
    "incompatible-pointer-types",
    "int-conversion",
    "return-type",
};

bool has_lines(const SourceRequest& request) {
  return std::ranges::count(request.arguments, "-g") != 0;
}

VariableUses variable_uses(const SourceRequest& request) {
  return {.checks = request.for_checks,
          .debugger = is_for_debugger(request) && !request.for_checks};
}

std::vector<std::string> clang_arguments(const SourceRequest& request, std::string_view name) {
  std::vector<std::string> arguments = arguments_for_this_clang();
  arguments.insert(arguments.end(), std::begin(fixed_arguments), std::end(fixed_arguments));
  arguments.insert(arguments.end(), {"-fbracket-depth", concat(deepest_brackets)});
  arguments.push_back(standard_option(request));
  arguments.push_back(extension_option(request.language));
  if (std::ranges::count(request.arguments, "-Werror") == 0)
    for (const char* error : tolerated_errors) arguments.push_back(concat("-Wno-error=", error));

  for (const char* option : {"-fmacro-prefix-map=", "-fdebug-prefix-map="})
    for (const std::string_view mark : {std::string_view(), source_mark})
      arguments.push_back(concat(option, source_directory, mark, '='));
  // For __FILE_NAME__, which Clang 15 maps after it has cut the directory off.
  arguments.push_back(concat("-fmacro-prefix-map=", source_mark, '='));
  arguments.push_back(concat("-I", source_directory));
  for (const std::string& argument : request.arguments)
    if (argument != "-g" && !is_prelude_argument(argument)) arguments.push_back(argument);
  // Files keep the names that messages give them.
  if (request.keeps_text) arguments.push_back(concat("-fdebug-compilation-dir=", source_directory));
  if (variable_uses(request).any())
    arguments.emplace_back("-debug-info-kind=limited");
  else if (has_lines(request) || request.keeps_text)
    arguments.emplace_back("-debug-info-kind=line-tables-only");
  // Code that Clang makes up, such as a variable's initialiser, is otherwise placed in "<stdin>".
  arguments.insert(arguments.end(), {"-main-file-name", concat(source_mark, name)});
  arguments.emplace_back("-I.");
  arguments.push_back(concat(source_directory, source_mark, name));
  return arguments;
}

class ClockWatcher : public clang::PPCallbacks {
 public:
  explicit ClockWatcher(bool& repeatable) : repeatable_(repeatable) {}

  void MacroExpands(const clang::Token& token, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    const llvm::StringRef name = token.getIdentifierInfo()->getName();
    if (name == "__TIME__" || name == "__DATE__" || name == "__TIMESTAMP__") repeatable_ = false;
  }

 private:
  bool& repeatable_;
};

// OpenCL reserves `long double`, and Clang gives it 128 bits, which no device has. Programs that
// write 1.0L mean the widest type that there is.
void narrow_long_double(clang::TargetInfo& target) {
  target.LongDoubleWidth = target.LongDoubleAlign = 64;
  target.LongDoubleFormat = target.DoubleFormat;
}

// Without this, the __atomic built-ins become calls of a library.
struct AtomicWidth : clang::TargetInfo {
  static void widen(clang::TargetInfo& target) {
    target.*(&AtomicWidth::MaxAtomicInlineWidth) = 64;
  }
};

class Action : public clang::EmitLLVMOnlyAction {
 public:
  // `text` may be null.
  Action(std::string prelude, bool& repeatable, SourceText* text)
      : prelude_(std::move(prelude)), repeatable_(repeatable), text_(text) {}

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& clang) override {
    narrow_long_double(clang.getTarget());
    AtomicWidth::widen(clang.getTarget());
    allow_pointers_in_arguments(clang.getDiagnostics());
    accept_extension_pragmas(clang);
    clang::Preprocessor& preprocessor = clang.getPreprocessor();
    preprocessor.setPredefines(preprocessor.getPredefines() + prelude_);
    preprocessor.addPPCallbacks(std::make_unique<ClockWatcher>(repeatable_));
    preprocessor.setPreprocessToken(true);
    std::vector watchers = {limit_macros(preprocessor),
                            announce_only_working_builtins(preprocessor),
                            keep_builtin_overloads(clang)};
    if (text_ != nullptr) watchers.push_back(text_->watch(preprocessor));
    preprocessor.setTokenWatcher([watchers = std::move(watchers)](const clang::Token& token) {
      for (const TokenWatcher& watcher : watchers) watcher(token);
    });
    return EmitLLVMOnlyAction::BeginSourceFileAction(clang);
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef file) override {
    return with_declaration_rules(EmitLLVMOnlyAction::CreateASTConsumer(clang, file));
  }

  std::string prelude_;
  bool& repeatable_;
  SourceText* text_;
};

bool run_action(Action& action, const SourceRequest& request, std::string_view name, Reply& reply) {
  const std::vector<std::string> arguments = clang_arguments(request, name);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  llvm::raw_string_ostream log(reply.log);
  clang::CompilerInstance clang;
  clang.setVerboseOutputStream(log);
  report_to(clang, log);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers,
                                                 clang.getDiagnostics()))
    return false;
  report_to(clang, log);
  read_from(clang, make_source_files(request, name, reply.includes));
  return clang.ExecuteAction(action);
}

}  // namespace

Reply run_clang(const SourceRequest& request, std::string_view name) {
  if (request.text.size() > max_source_size)
    return failure(concat("the source is longer than ", max_source_size >> 20, " MiB"));
  Reply reply;
  SourceText text;
  Action action(make_prelude(request), reply.repeatable, request.keeps_text ? &text : nullptr);
  const bool compiled = run_action(action, request, name, reply);
  reply.log = without_source_directory(reply.log);
  const std::unique_ptr<llvm::Module> module = action.takeModule();
  if (!compiled || module == nullptr) return reply;

  // Source lines cost time, and are only needed to say where something is not supported.
  if (legalize(*module, request.whole_program, variable_uses(request)) && !has_lines(request) &&
      !request.keeps_text) {
    SourceRequest with_lines = request;
    with_lines.arguments.emplace_back("-g");
    return run_clang(with_lines, name);
  }
  Result<std::vector<uint32_t>> translated = translate(*module);
  if (translated.ok && request.keeps_text) text.add_to(translated.value);
  reply.ok = translated.ok;
  reply.log += translated.log;
  reply.output = util::encode(translated.value);
  // A header that changed meanwhile may not be the one that Clang read.
  if (!are_current(reply.includes)) reply.repeatable = false;
  return reply;
}

}  // namespace indium::compiler
