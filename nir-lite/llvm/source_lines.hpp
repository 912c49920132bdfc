// DWARF line tables, for debuggers and profilers.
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

 private:
  LLVMMetadataRef file(uint32_t index);

  const Module& source_;
  LLVMContextRef context_;
  LLVMDIBuilderRef builder_;
};

}  // namespace indium::nir
