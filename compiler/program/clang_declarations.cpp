// Declarations that Clang would refuse, hide or leave out.
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <algorithm>

#include "compiler/program/clang_dialect.hpp"
#include "compiler/program/clang_versions.hpp"

namespace indium::compiler {
namespace {

using clang::FunctionDecl;
using Functions = llvm::SmallVector<FunctionDecl*>;

// The parser reads a name before it looks it up, and that is when the built-ins are declared.
class Overloads {
 public:
  explicit Overloads(clang::CompilerInstance& clang) : clang_(&clang) {}

  void operator()(const clang::Token& token) {
    if (token.isNot(clang::tok::identifier) || !clang_->hasSema()) return;
    clang::IdentifierInfo* name = token.getIdentifierInfo();
    if (name->getFETokenInfo() == nullptr) return;
    clang::Sema& sema = clang_->getSema();
    const auto known = declared_.find(name);
    // In C, a later overload of the program's may be `static` and have a built-in's parameters. So
    // the built-ins are there only inside functions.
    const bool are_wanted = sema.getLangOpts().CPlusPlus || !sema.CurContext->isFileContext();
    if (are_wanted && known == declared_.end()) {
      declare(sema, name);
    } else if (!are_wanted && known != declared_.end()) {
      for (FunctionDecl* builtin : known->second) sema.IdResolver.RemoveDecl(builtin);
      declared_.erase(known);
    }
  }

 private:
  static Functions own_overloads(clang::Sema& sema, clang::IdentifierInfo* name) {
    Functions found;
    for (auto each = sema.IdResolver.begin(name); each != sema.IdResolver.end(); ++each)
      if (FunctionDecl* function = (*each)->getAsFunction())
        if (function->hasAttr<clang::OverloadableAttr>() || sema.getLangOpts().CPlusPlus)
          found.push_back(function);
    return found;
  }

  void declare(clang::Sema& sema, clang::IdentifierInfo* name) {
    const Functions own = own_overloads(sema, name);
    if (own.empty()) return;
    Functions& declared = declared_[name];
    if (name->getBuiltinID() != 0 &&
        !sema.Context.BuiltinInfo.isPredefinedLibFunction(name->getBuiltinID()))
      return;
    clang::LookupResult builtins(sema, name, {}, clang::Sema::LookupOrdinaryName);
    builtins.suppressDiagnostics();
    if (!sema.LookupBuiltin(builtins)) return;
    for (clang::NamedDecl* each : builtins) {
      auto* builtin = llvm::dyn_cast<FunctionDecl>(each);
      const auto replaces_it = [&](const FunctionDecl* function) {
        return function->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
               have_same_parameters(*function, *builtin);
      };
      if (builtin == nullptr || llvm::any_of(own, replaces_it)) continue;
      declared.push_back(builtin);
      if (sema.getLangOpts().CPlusPlus)
        sema.Context.getTranslationUnitDecl()->makeDeclVisibleInContext(builtin);
      else
        sema.IdResolver.tryAddTopLevelDecl(builtin, name);
    }
  }

  static bool have_same_parameters(const FunctionDecl& a, const FunctionDecl& b) {
    const auto type_of = [](const clang::ParmVarDecl* parameter) {
      return parameter->getType().getCanonicalType().getUnqualifiedType();
    };
    return std::ranges::equal(a.parameters(), b.parameters(), {}, type_of, type_of);
  }

  clang::CompilerInstance* clang_;
  llvm::DenseMap<const clang::IdentifierInfo*, Functions> declared_;
};

// The code generator does nothing once there is an error.
void refuse(const clang::Decl& owner, clang::SourceLocation place, const char* what) {
  clang::DiagnosticsEngine& diagnostics = owner.getASTContext().getDiagnostics();
  diagnostics.Report(
      place, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0 is not supported"))
      << what;
}

// Clang 15 crashes on these.
void refuse_printed_structs(const clang::Decl& owner, const clang::Stmt* code) {
  if (code == nullptr) return;
  const auto* call = llvm::dyn_cast<clang::CallExpr>(code);
  if (const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
      callee != nullptr && callee->isVariadic() && callee->getNumParams() != 0)
    for (unsigned index = callee->getNumParams(); index < call->getNumArgs(); ++index)
      if (const clang::Expr* value = call->getArg(index);
          value->getType()->isRecordType() || value->getType()->isAnyComplexType())
        refuse(owner, value->getExprLoc(), "a struct among variable arguments");
  for (const clang::Stmt* part : code->children()) refuse_printed_structs(owner, part);
}

void refuse_printed_structs(const clang::Decl& owner) {
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&owner))
    for (const clang::CXXCtorInitializer* member : constructor->inits())
      refuse_printed_structs(owner, member->getInit());
  if (const auto* function = llvm::dyn_cast<FunctionDecl>(&owner)) {
    if (function->doesThisDeclarationHaveABody())
      refuse_printed_structs(owner, function->getBody());
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&owner)) {
    refuse_printed_structs(owner, variable->getInit());
  } else if (const auto* field = llvm::dyn_cast<clang::FieldDecl>(&owner)) {
    refuse_printed_structs(owner, field->getInClassInitializer());
  } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(&owner)) {
    for (const clang::Decl* member : scope->decls()) refuse_printed_structs(*member);
  }
}

class DeclarationRules : public clang::ASTConsumer {
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) {
      auto* function = llvm::dyn_cast<FunctionDecl>(declaration);
      if (function != nullptr && function->hasAttr<KernelAttribute>())
        function->setInlineSpecified(false);
      refuse_printed_structs(*declaration);
    }
    return true;
  }

  // Clang would put its table in the private address space.
  void HandleTagDeclDefinition(clang::TagDecl* declaration) override {
    const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration);
    if (record != nullptr && record->getNumVBases() != 0)
      refuse(*record, record->getLocation(), "a virtual base class");
  }
};

class ExtensionPragmas : public clang::PPCallbacks {
 public:
  explicit ExtensionPragmas(clang::CompilerInstance& clang) : clang_(clang) {}

  void PragmaOpenCLExtension(clang::SourceLocation, const clang::IdentifierInfo* name,
                             clang::SourceLocation, unsigned behaviour) override {
    constexpr unsigned begin = 2;
    if (behaviour == begin) clang_.getSema().getOpenCLOptions().acceptsPragma(name->getName());
  }

 private:
  clang::CompilerInstance& clang_;
};

}  // namespace

void accept_extension_pragmas(clang::CompilerInstance& clang) {
  clang.getPreprocessor().addPPCallbacks(std::make_unique<ExtensionPragmas>(clang));
}

TokenWatcher keep_builtin_overloads(clang::CompilerInstance& clang) { return Overloads(clang); }

void allow_pointers_in_arguments(clang::DiagnosticsEngine& diagnostics) {
  diagnostics.setSeverity(clang::diag::err_record_with_pointers_kernel_param,
                          clang::diag::Severity::Ignored, {});
}

std::unique_ptr<clang::ASTConsumer> with_declaration_rules(
    std::unique_ptr<clang::ASTConsumer> code_generator) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> in_order;
  in_order.push_back(std::make_unique<DeclarationRules>());
  in_order.push_back(std::move(code_generator));
  return std::make_unique<clang::MultiplexConsumer>(std::move(in_order));
}

}  // namespace indium::compiler
