#include "drivers/llvmpipe/compiler/repairs.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace indium::llvmpipe {
namespace {

// Selects between zero and a number that has passed through empty inline assembly.
void replace_by_selection(llvm::Instruction& extension) {
  llvm::IRBuilder<> b(&extension);
  auto* type = llvm::cast<llvm::FixedVectorType>(extension.getType());
  auto* signature = llvm::FunctionType::get(b.getInt64Ty(), {b.getInt64Ty()}, false);
  llvm::CallInst* hidden =
      b.CreateCall(llvm::InlineAsm::get(signature, "", "=r,0", false),
                   {b.getInt64(llvm::isa<llvm::SExtInst>(extension) ? UINT64_MAX : 1)});
  hidden->setDoesNotAccessMemory();
  llvm::Value* if_set = b.CreateVectorSplat(type->getNumElements(),
                                            b.CreateSExtOrTrunc(hidden, type->getElementType()));
  extension.replaceAllUsesWith(
      b.CreateSelect(extension.getOperand(0), if_set, llvm::Constant::getNullValue(type)));
  extension.eraseFromParent();
}

// LLVM cuts a long mask into registers. If it knows one of them to be all zeros, it turns a sum
// with the extended mask into a difference and back for ever. Version 15 does not look through a
// freeze, and 19 does.
void hide_extended_masks(llvm::Module& module) {
  constexpr unsigned register_bits = 512;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& extension : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(extension)) continue;
      llvm::Value* mask = extension.getOperand(0);
      if (!mask->getType()->isIntOrIntVectorTy(1) ||
          extension.getType()->getPrimitiveSizeInBits() <= register_bits)
        continue;
      if (LLVM_VERSION_MAJOR > 15)
        replace_by_selection(extension);
      else
        extension.setOperand(0, llvm::IRBuilder<>(&extension).CreateFreeze(mask));
    }
  }
}

}  // namespace

nir::Repairs repairs_for(const Target& target) {
  return target.has("avx512f") ? nir::Repairs{.module = hide_extended_masks} : nir::Repairs{};
}

}  // namespace indium::llvmpipe
