#include "nir-lite/llvm/source_lines.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Config/llvm-config.h>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/analysis/dominance.hpp"
#include "nir-lite/llvm/debug_types.hpp"

namespace indium::nir {
namespace {

void add_flag(LLVMModuleRef module, std::string_view name, unsigned value) {
  LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
  LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, name.data(), name.size(),
                    LLVMValueAsMetadata(LLVMConstInt(type, value, 0)));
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
      index < source_.files.size() ? std::string_view(source_.files[index].name) : "kernel";
  return LLVMDIBuilderCreateFile(builder_, name.data(), name.size(), "", 0);
}

LLVMMetadataRef SourceLines::subprogram(std::string_view symbol, SourceLine first) {
  // Debuggers take no dot in a name, and what follows one is not the user's.
  const std::string name = source_name(std::string(symbol));
  LLVMMetadataRef home = file(first.file);
  LLVMMetadataRef type =
      LLVMDIBuilderCreateSubroutineType(builder_, home, nullptr, 0, LLVMDIFlagZero);
  return LLVMDIBuilderCreateFunction(builder_, home, name.data(),
                                     std::min(name.size(), name.find_first_of(".(")), "", 0, home,
                                     first.line, type, 0, 1, first.line, LLVMDIFlagZero, 1);
}

void SourceLines::describe(LLVMValueRef function, const Function& original) {
  SourceLine first = first_line(original);
  while (first.call != 0) first = source_.calls[first.call - 1].site;
  LLVMSetSubprogram(function, subprogram(original.name, first));
}

SourceLines::Scope SourceLines::scope_of(LLVMValueRef function, SourceLine line) {
  if (line.call == 0) return {LLVMGetSubprogram(function), nullptr};
  Scope& scope = inlined_[{function, line.call}];
  const InlinedCall& call = source_.calls[line.call - 1];
  if (scope.subprogram == nullptr)
    scope = {subprogram(call.callee, line), location(function, call.site)};
  return scope;
}

LLVMMetadataRef SourceLines::location(LLVMValueRef function, SourceLine line) {
  const auto [subprogram, inlined_at] = scope_of(function, line);
  LLVMMetadataRef block =
      LLVMDIBuilderCreateLexicalBlockFile(builder_, subprogram, file(line.file), 0);
  return LLVMDIBuilderCreateDebugLocation(context_, line.line, line.column, block, inlined_at);
}

void SourceLines::move_to(LLVMBuilderRef builder, LLVMValueRef function, SourceLine line) {
  LLVMMetadataRef scope = LLVMGetSubprogram(function);
  LLVMSetCurrentDebugLocation2(
      builder, line.line != 0 ? location(function, line)
                              : LLVMDIBuilderCreateDebugLocation(
                                    context_, LLVMDISubprogramGetLine(scope), 0, scope, nullptr));
}

void SourceLines::declare(LLVMValueRef slot, LLVMValueRef function, const Value& frame) {
#if LLVM_VERSION_MAJOR >= 19
  constexpr auto insert_declare = LLVMDIBuilderInsertDeclareRecordAtEnd;
#else
  constexpr auto insert_declare = LLVMDIBuilderInsertDeclareAtEnd;
#endif
  LLVMMetadataRef scope = scope_of(function, frame.line).subprogram;
  LLVMMetadataRef home = file(frame.line.file);
  for (const auto& [name, text, argument, offset] :
       source_.variables.at(frame.attributes.variables - 1)) {
    LLVMMetadataRef type = read_debug_type(builder_, text);
    if (type == nullptr) continue;
    LLVMMetadataRef variable =
        argument != 0
            ? LLVMDIBuilderCreateParameterVariable(builder_, scope, name.data(), name.size(),
                                                   argument, home, frame.line.line, type, 0,
                                                   LLVMDIFlagZero)
            : LLVMDIBuilderCreateAutoVariable(builder_, scope, name.data(), name.size(), home,
                                              frame.line.line, type, 0, LLVMDIFlagZero, 0);
    uint64_t steps[] = {llvm::dwarf::DW_OP_deref, llvm::dwarf::DW_OP_plus_uconst, offset};
    insert_declare(builder_, slot, variable,
                   LLVMDIBuilderCreateExpression(builder_, steps, std::size(steps)),
                   location(function, frame.line), LLVMGetEntryBasicBlock(function));
  }
}

// On no line, so that a breakpoint on the next statement comes after it.
void SourceLines::set_frame(LLVMBuilderRef builder, LLVMValueRef function, const Value& frame,
                            LLVMValueRef address) {
  LLVMValueRef& slot = frames_[{function, frame.attributes.variables, frame.line.call}];
  if (slot == nullptr) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMBuilderRef top = LLVMCreateBuilderInContext(context_);
    LLVMPositionBuilder(top, entry, LLVMGetFirstInstruction(entry));
    slot = LLVMBuildAlloca(top, LLVMTypeOf(address), "");
    LLVMDisposeBuilder(top);
    declare(slot, function, frame);
  }
  LLVMSetCurrentDebugLocation2(builder,
                               location(function, {frame.line.file, 0, 0, frame.line.call}));
  LLVMBuildStore(builder, address, slot);
}

}  // namespace indium::nir
