#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {

bool legalize(llvm::Module& module, bool whole_program, VariableUses uses) {
  // Clang was told to name no values, which is quicker, but symbols and arguments need names.
  module.getContext().setDiscardValueNames(false);
  reunite_kernel_bodies(module);
  resolve_aliases(module);
  merge_constructors(module);
  if (whole_program) drop_unused_functions(module);
  if (uses.any()) keep_variables(module, uses);
  define_library_functions(module);
  legalize_symbols(module);
  if (whole_program) drop_unused_functions(module);
  bool refused = false;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    promote_variables(function);
    if (uses.checks) drop_unused_unset_values(function);
    expand_intrinsics(function);
    refused |= refuse_unsupported(function);
  }
  number_function_addresses(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    legalize_builtin_calls(function);
    legalize_code(function);
  }
  drop_annotation_strings(module);
  disguise_empty_arrays(module);
  return refused;
}

llvm::Value* emit_loop(llvm::IRBuilder<>& builder, llvm::Value* count,
                       llvm::function_ref<llvm::Value*(llvm::Value*)> body) {
  llvm::Instruction* resume = &*builder.GetInsertPoint();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* header = before->splitBasicBlock(resume);
  llvm::BasicBlock* inside = header->splitBasicBlock(resume);
  llvm::BasicBlock* after = inside->splitBasicBlock(resume);

  header->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(header);
  llvm::PHINode* counter = builder.CreatePHI(count->getType(), 2);
  counter->addIncoming(llvm::ConstantInt::get(count->getType(), 0), before);
  builder.CreateCondBr(builder.CreateICmpULT(counter, count), inside, after);

  inside->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(inside);
  llvm::Value* stops = body(counter);
  counter->addIncoming(builder.CreateAdd(counter, llvm::ConstantInt::get(count->getType(), 1)),
                       inside);
  builder.CreateCondBr(stops, after, header);
  builder.SetInsertPoint(resume);
  return counter;
}

}  // namespace indium::compiler
