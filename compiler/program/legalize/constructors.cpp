// The functions that construct program-scope variables.
#include <algorithm>

#include "compiler/program/legalize/steps.hpp"

namespace indium::compiler {

// The translator takes only constructors that are kernels, and loses their priorities. So one
// kernel calls them all.
void merge_constructors(llvm::Module& module) {
  if (llvm::GlobalVariable* destructors = module.getNamedGlobal("llvm.global_dtors"))
    destructors->eraseFromParent();
  llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (list == nullptr) return;
  llvm::SmallVector<llvm::ConstantStruct*> entries;
  for (llvm::Value* entry : list->getInitializer()->operand_values())
    entries.push_back(llvm::cast<llvm::ConstantStruct>(entry));
  std::ranges::stable_sort(entries, {}, [](const llvm::ConstantStruct* entry) {
    return llvm::cast<llvm::ConstantInt>(entry->getOperand(0))->getZExtValue();
  });

  llvm::IRBuilder<> builder(module.getContext());
  llvm::FunctionType* signature = llvm::FunctionType::get(builder.getVoidTy(), false);
  llvm::Function* kernel = llvm::Function::Create(signature, llvm::Function::InternalLinkage,
                                                  "indium.constructors", module);
  kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", kernel));
  for (llvm::ConstantStruct* entry : entries) {
    auto* constructor = llvm::cast<llvm::Function>(entry->getOperand(1)->stripPointerCasts());
    if (constructor->hasLocalLinkage()) constructor->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    const llvm::FunctionCallee callee = constructor->arg_empty()
                                            ? llvm::FunctionCallee(constructor)
                                            : llvm::FunctionCallee(signature, entry->getOperand(1));
    builder.CreateCall(callee)->setCallingConv(constructor->getCallingConv());
  }
  builder.CreateRetVoid();

  llvm::StructType* entry_type = entries[0]->getType();
  llvm::Constant* only = llvm::ConstantStruct::get(
      entry_type,
      {builder.getInt32(0), kernel, llvm::Constant::getNullValue(entry_type->getElementType(2))});
  llvm::ArrayType* type = llvm::ArrayType::get(entry_type, 1);
  list->eraseFromParent();
  auto* merged =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("llvm.global_ctors", type));
  merged->setLinkage(llvm::GlobalValue::AppendingLinkage);
  merged->setInitializer(llvm::ConstantArray::get(type, only));
}

}  // namespace indium::compiler
