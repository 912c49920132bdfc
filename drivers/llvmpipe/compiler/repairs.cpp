#include "drivers/llvmpipe/compiler/repairs.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace indium::llvmpipe {
namespace {

// LLVM 15 cuts a long mask into registers. If it knows one of them to be all zeros, it turns a sum
// with the extended mask into a difference and back for ever. It does not look through a freeze.
// No later version has been tried.
void hide_extended_masks(llvm::Module& module) {
  constexpr unsigned register_bits = 512;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& extension : llvm::instructions(function)) {
      if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(extension)) continue;
      llvm::Value* mask = extension.getOperand(0);
      if (mask->getType()->isIntOrIntVectorTy(1) &&
          extension.getType()->getPrimitiveSizeInBits() > register_bits) {
        auto* frozen = new llvm::FreezeInst(mask);
        frozen->insertBefore(&extension);
        extension.setOperand(0, frozen);
      }
    }
  }
}

}  // namespace

nir::Repairs repairs_for(const Target& target) {
  return target.has("avx512f") ? nir::Repairs{.module = hide_extended_masks} : nir::Repairs{};
}

}  // namespace indium::llvmpipe
