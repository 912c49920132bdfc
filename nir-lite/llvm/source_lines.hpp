// DWARF line tables and variables, for debuggers and profilers.
#pragma once

#include <llvm-c/Types.h>

#include "nir-lite/ir/ir.hpp"

namespace indium::nir {

class SourceLines {
 public:
  SourceLines(const Module& source, LLVMModuleRef module);
  SourceLines(const SourceLines&) = delete;
  SourceLines& operator=(const SourceLines&) = delete;
  // Completes the tables.
  ~SourceLines();

  void describe(LLVMValueRef function, const Function& original);
  // Makes the builder mark what it adds to `function` with the line. What has none, such as the
  // loops over the work-items, belongs to the function's first.
  void move_to(LLVMBuilderRef builder, LLVMValueRef function, SourceLine line);
  // Emits an Op::Frame: the address goes to a slot on the stack, where a debugger looks for it.
  void set_frame(LLVMBuilderRef builder, LLVMValueRef function, const Value& frame,
                 LLVMValueRef address);

 private:
  struct Scope {
    LLVMMetadataRef subprogram;
    LLVMMetadataRef inlined_at;
  };

  LLVMMetadataRef file(uint32_t index);
  LLVMMetadataRef subprogram(std::string_view symbol, SourceLine first);
  Scope scope_of(LLVMValueRef function, SourceLine line);
  LLVMMetadataRef location(LLVMValueRef function, SourceLine line);
  void declare(LLVMValueRef slot, LLVMValueRef function, const Value& frame);

  const Module& source_;
  LLVMContextRef context_;
  LLVMDIBuilderRef builder_;
  std::map<std::pair<LLVMValueRef, uint32_t>, Scope> inlined_;
  std::map<std::tuple<LLVMValueRef, uint32_t, uint32_t>, LLVMValueRef> frames_;
};

}  // namespace indium::nir
