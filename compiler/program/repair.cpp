#include "compiler/program/repair.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace indium::compiler {
namespace {

bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
}

// In C, a function that is `inline` alone defines no symbol, and links only if it was inlined.
void keep_inline_body(llvm::Function& function) {
  if (function.hasAvailableExternallyLinkage())
    function.setLinkage(is_kernel(function) ? llvm::Function::ExternalLinkage
                                            : llvm::Function::InternalLinkage);
}

// SPIR-V wants each block after those that dominate it, which a goto can upset.
void order_blocks(llvm::Function& function) {
  llvm::EliminateUnreachableBlocks(function);
  llvm::BasicBlock* previous = nullptr;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    if (previous != nullptr) block->moveAfter(previous);
    previous = block;
  }
}

// Clang was told to name no values, which is quicker, but clGetKernelArgInfo needs these.
void name_arguments(llvm::Function& kernel) {
  const llvm::MDNode* names = kernel.getMetadata("kernel_arg_name");
  if (names == nullptr) return;
  for (llvm::Argument& argument : kernel.args())
    argument.setName(
        llvm::cast<llvm::MDString>(names->getOperand(argument.getArgNo()))->getString());
}

}  // namespace

void repair_for_translator(llvm::Module& module) {
  module.getContext().setDiscardValueNames(false);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    keep_inline_body(function);
    order_blocks(function);
    if (is_kernel(function)) name_arguments(function);
  }
}

}  // namespace indium::compiler
