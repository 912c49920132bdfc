#include "nir-lite/llvm/source_lines.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

#include "nir-lite/analysis/dominance.hpp"

namespace indium::nir {
namespace {

void add_flag(LLVMModuleRef module, std::string_view name, unsigned value) {
  LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
  LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, name.data(), name.size(),
                    LLVMValueAsMetadata(LLVMConstInt(type, value, 0)));
}

SourceLine first_line(const Function& function) {
  for (const Block* block : reverse_postorder(function))
    for (const Value* value : *block)
      if (value->line.line != 0) return value->line;
  return {};
}

}  // namespace

SourceLines::SourceLines(const Module& source, LLVMModuleRef module)
    : source_(source),
      context_(LLVMGetModuleContext(module)),
      builder_(LLVMCreateDIBuilder(module)) {
  add_flag(module, "Debug Info Version", LLVMDebugMetadataVersion());
  add_flag(module, "Dwarf Version", 4);
  constexpr std::string_view producer = "Indium";
  // With less than full information LLVM describes no functions, and debuggers then find no lines.
  LLVMDIBuilderCreateCompileUnit(builder_, LLVMDWARFSourceLanguageC99, file(0), producer.data(),
                                 producer.size(), 1, "", 0, 0, "", 0, LLVMDWARFEmissionFull, 0, 0,
                                 0, "", 0, "", 0);
}

SourceLines::~SourceLines() {
  LLVMDIBuilderFinalize(builder_);
  LLVMDisposeDIBuilder(builder_);
}

LLVMMetadataRef SourceLines::file(uint32_t index) {
  const std::string_view name =
      index < source_.files.size() ? std::string_view(source_.files[index]) : "kernel";
  return LLVMDIBuilderCreateFile(builder_, name.data(), name.size(), "", 0);
}

void SourceLines::describe(LLVMValueRef function, const Function& original) {
  const SourceLine first = first_line(original);
  size_t length = 0;
  const char* name = LLVMGetValueName2(function, &length);
  // Debuggers take no dot in a name, and what follows one is not the user's.
  length = std::min(length, std::string_view(name, length).find('.'));
  LLVMMetadataRef home = file(first.file);
  LLVMMetadataRef type =
      LLVMDIBuilderCreateSubroutineType(builder_, home, nullptr, 0, LLVMDIFlagZero);
  LLVMMetadataRef made =
      LLVMDIBuilderCreateFunction(builder_, home, name, length, "", 0, home, first.line, type, 0, 1,
                                  first.line, LLVMDIFlagZero, 1);
  LLVMSetSubprogram(function, made);
}

void SourceLines::move_to(LLVMBuilderRef builder, LLVMValueRef function, SourceLine line) {
  LLVMMetadataRef scope = LLVMGetSubprogram(function);
  if (line.line == 0)
    line.line = LLVMDISubprogramGetLine(scope);
  else
    scope = LLVMDIBuilderCreateLexicalBlockFile(builder_, scope, file(line.file), 0);
  LLVMSetCurrentDebugLocation2(
      builder, LLVMDIBuilderCreateDebugLocation(context_, line.line, 0, scope, nullptr));
}

}  // namespace indium::nir
